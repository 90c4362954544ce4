"""Running notebooks side by side, and publishing what they wrote all at once or not at all."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from linkcorr.common.output import write_all
from linkcorr.reproduction import catalogue, document
from linkcorr.reproduction.catalogue import Notebook

MANIFEST = ".linkcorr-files"
"""Lists the files of a folder that linkcorr wrote, and so may replace."""

# The notebooks share the cores; threads within each would only get in one another's way.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def reproduce(
    names: Sequence[str] = (),
    parameters: Mapping[str, Any] | None = None,
    out: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> Path:
    """Run the named notebooks, or the default ones, and return the path of the report.

    By default the plain run writes to reports/, and any other to a new folder under runs/.
    """
    parameters = parameters or {}
    notebooks = catalogue.select(names, parameters)
    unchanged = [notebook.is_unchanged_by(parameters) for notebook in notebooks]
    out = out or (_new_folder(Path("runs")) if names or parameters else Path("reports"))
    _own_files(out, ["README.md", *(notebook.path.name for notebook in notebooks)])

    with TemporaryDirectory(prefix="linkcorr-", ignore_cleanup_errors=True) as scratch:
        settings = {"out": "out", "compare": all(unchanged)}
        jobs = {notebook: notebook.take(parameters) | settings for notebook in notebooks}
        _execute(jobs, Path(scratch), {**os.environ, **_ENVIRONMENT, **(environment or {})})
        written = Path(scratch, "out")
        files = {
            path.relative_to(written).as_posix(): path.read_bytes()
            for path in written.rglob("*")
            if path.is_file()
        }
        executed = {x.name: json.loads(Path(scratch, x.path.name).read_bytes()) for x in notebooks}
    files |= {f"{name}.ipynb": document.tidy(notebook) for name, notebook in executed.items()}
    files["README.md"] = document.readme(executed, parameters, all(unchanged)).encode()
    files[MANIFEST] = "".join(f"{name}\n" for name in sorted(_own_files(out, files))).encode()
    write_all({out / name: content for name, content in files.items()})
    return out / "README.md"


def _new_folder(parent: Path) -> Path:
    return parent / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}"


def _own_files(out: Path, wanted: Iterable[str]) -> set[str]:
    """The files that are ours once ``wanted`` are written. None of those may be someone else's."""
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise ValueError(f"cannot write to {out}: {nearest} is not a writable folder")
    manifest = out / MANIFEST
    ours = set(manifest.read_text(encoding="utf-8").splitlines()) if manifest.exists() else set()
    for name in wanted:
        if name not in ours and os.path.lexists(out / name):
            raise ValueError(
                f"{out / name} was not written by linkcorr; move it, or choose another --out"
            )
    return ours | set(wanted)


def _execute(
    jobs: Mapping[Notebook, Mapping[str, Any]], scratch: Path, environment: Mapping[str, str]
) -> None:
    """Run each notebook in a process of its own. The first failure stops the others."""
    start, running = time.perf_counter(), {}
    with ExitStack() as cleanup:
        for notebook, parameters in jobs.items():
            arguments = [notebook.path, notebook.path.name, json.dumps(parameters)]
            running[notebook] = process = subprocess.Popen(
                [sys.executable, "-m", "linkcorr.reproduction.execute", *map(str, arguments)],
                cwd=scratch,
                env=environment,
                stdout=sys.__stderr__,
                stderr=cleanup.enter_context((scratch / f"{notebook.name}.log").open("wb")),
            )
            cleanup.callback(_stop, process)
        while running:
            time.sleep(0.02)
            for notebook in [x for x, process in running.items() if process.poll() is not None]:
                if running.pop(notebook).returncode:
                    raise ValueError(f"{notebook.name} failed: {_cause(scratch, notebook)}")
                print(
                    f"{notebook.name}: done in {time.perf_counter() - start:.1f} s", file=sys.stderr
                )


def _stop(process: subprocess.Popen[bytes]) -> None:
    """A kernel notices that its parent has gone, and exits too."""
    process.kill()
    process.wait()


def _cause(scratch: Path, notebook: Notebook) -> str:
    error, log = (scratch / f"{notebook.name}.{kind}" for kind in ("error", "log"))
    if error.exists():
        return error.read_text(encoding="utf-8")
    return log.read_text(errors="replace").strip().rpartition("\n")[2] or "its process was stopped"
