"""Running notebooks, and publishing what they wrote all at once or not at all."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from linkcorr.reproduction import catalogue, document, folder, kernels
from linkcorr.reproduction.parameters import R_REPO


def reproduce(
    names: Sequence[str] = (),
    parameters: Mapping[str, object] | None = None,
    out: Path | None = None,
    *,
    published_out: Path | None = None,
) -> Path:
    """Run the named notebooks, or the default ones, and return the path of the report.

    Unless ``out`` is given, the report goes to a new folder under runs/. Only a run of the
    published notebooks and designs goes to ``published_out``, which for the plain run is reports/.
    """
    parameters = dict(parameters or {})
    if not names and not parameters:
        published_out = published_out or Path("reports")
    notebooks = catalogue.select(names, parameters)
    changes = {notebook.name: notebook.changes(parameters) for notebook in notebooks}
    for name in changes:
        if changes[name].edited:
            print(f"{name}.ipynb has been edited, so this run is an experiment.", file=sys.stderr)

    is_experiment = any(changes.values())
    if out is not None:
        out = out.expanduser()
        if is_experiment and catalogue.is_for_published(out, Path()):
            raise ValueError(
                f"{out} is for the published report, and this run is an experiment; "
                "choose another --out, or leave it out"
            )
    elif not is_experiment:
        out = published_out
    out = out or folder.new_folder()
    folder.own_files(out, ["README.md", *(notebook.path.name for notebook in notebooks)])

    executed, files = _run(notebooks, parameters, compare=not is_experiment)
    with_code = [notebook.name for notebook in notebooks if notebook.shows_code]
    folder.publish(out, files | document.report(executed, changes, with_code))
    return out / "README.md"


def _run(
    notebooks: Sequence[catalogue.Notebook], parameters: Mapping[str, object], compare: bool
) -> tuple[dict[str, document.Executed], dict[str, bytes]]:
    """The executed notebooks, and the files that they saved."""
    settings = {**parameters, "out": "out", "compare": compare}

    # The notebooks run in another folder, so the path must be absolute. As a parameter it would
    # then stand in the report, so it travels as the variable.
    environment = {}
    if r_repo := parameters.get("r_repo") or os.environ.get(R_REPO):
        environment[R_REPO] = str(Path(str(r_repo)).expanduser().resolve())
    if "r_repo" in settings:
        settings["r_repo"] = None

    jobs = {}
    for notebook in notebooks:
        declared = notebook.saved_parameters()
        jobs[notebook.path] = {name: settings[name] for name in declared if name in settings}

    with TemporaryDirectory(prefix="linkcorr-", ignore_cleanup_errors=True) as scratch:
        executed = kernels.execute_all(jobs, Path(scratch), environment)
        saved = Path(scratch, "out")
        files = {
            path.relative_to(saved).as_posix(): path.read_bytes()
            for path in saved.rglob("*")
            if path.is_file()
        }
    return {path.stem: notebook for path, notebook in executed.items()}, files
