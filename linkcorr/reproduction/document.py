"""From executed notebooks to the report: their text and their results, as one Markdown page."""

import re
from base64 import b64decode
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from linkcorr.reproduction.changes import Changes

Executed = dict[str, Any]
"""A notebook with its outputs, in nbformat's layout."""

_STYLE_SHEET = re.compile(r"<style.*?</style>\s*", re.DOTALL)
_HEADING = re.compile(r"^#(?=#* )", re.MULTILINE)


def report(
    notebooks: Mapping[str, Executed],
    changes: Mapping[str, Changes],
    with_code: Collection[str] = (),
) -> dict[str, bytes]:
    """README.md, the notebooks themselves, and the figures that they showed but did not save.

    ``changes`` holds each notebook's departures from its published design. Only the notebooks named
    in ``with_code`` have their code shown.
    """
    page = _Page()
    for name, notebook in notebooks.items():
        _tidy(notebook)
        page.files[f"{name}.ipynb"] = _as_file(notebook)
        page.add_notebook(name, notebook, name in with_code)

    links = ", ".join(f"[{name}]({name}.ipynb)" for name in notebooks)
    parts = ["# linkcorr report", f"Written by linkcorr from these executed notebooks: {links}."]
    if any(changes.values()):
        parts += ["## This run is an experiment"]
        parts += [text for name in changes for text in _in_words(name, changes[name])]
    if page.verdicts:
        rows = [f"| {_link(item)} | {verdict} |" for item, verdict in page.verdicts.items()]
        parts += ["## Checklist", "\n".join(["| item | verdict |", "| --- | --- |", *rows])]
    text = "\n\n".join(parts + page.blocks) + "\n"
    return page.files | {"README.md": text.encode()}


def _as_file(notebook: Executed) -> bytes:
    import nbformat  # slow to load, and not needed before the kernels have started

    return f"{nbformat.writes(notebook)}\n".encode()


def _in_words(name: str, changes: Changes) -> Iterator[str]:
    """The paragraphs that say how one notebook ran."""
    if not changes:
        yield f"**{name}** ran as published."
    if changes.written:
        yield f"**{name}** ran with these lines, which are not in the published notebook:"
        yield _fenced("\n".join(changes.written), "python")
    if changes.deleted:
        yield f"**{name}** ran without {changes.deleted} of its published lines."
    if changes.parameters:
        settings = ", ".join(f"`{key} = {value!r}`" for key, value in changes.parameters.items())
        yield f"**{name}** was given {settings}."


def _tidy(notebook: Executed) -> None:
    """Take out the times, paths, warnings and progress bars, which differ from run to run."""
    notebook["metadata"].pop("papermill", None)
    notebook["cells"] = [cell for cell in notebook["cells"] if cell["source"].strip()]
    for number, cell in enumerate(notebook["cells"]):
        tags = cell["metadata"].get("tags")
        cell["id"] = f"cell-{number}"
        cell["metadata"] = {"tags": tags} if tags else {}
        if "outputs" in cell:
            cell["outputs"] = _without_chatter(cell["outputs"])


def _without_chatter(outputs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    joined: list[dict[str, Any]] = []
    for output in outputs:
        if output.get("name") == "stderr":
            continue
        if "text" in output and joined and "text" in joined[-1]:
            joined[-1]["text"] += output["text"]  # a line can arrive in pieces
        else:
            joined.append(output)
    return joined


@dataclass
class _Page:
    """The body of the report, with its verdicts and the files that it needs."""

    blocks: list[str] = field(default_factory=list)
    verdicts: dict[str, str] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)

    def add_notebook(self, name: str, notebook: Executed, with_code: bool) -> None:
        for cell in notebook["cells"]:
            if cell["cell_type"] == "markdown":
                self._add_markdown(cell["source"])
            elif cell["cell_type"] == "code":
                if with_code and not _is_runners_own(cell):
                    self.blocks.append(_fenced(cell["source"], "python"))
                for output in cell["outputs"]:
                    self._add_output(name, output)

    def _add_output(self, name: str, output: Mapping[str, Any]) -> None:
        """The richest form of an output that Markdown can hold."""
        data = output.get("data", {})
        noted = output.get("metadata", {}).get("linkcorr", {})  # by `Report`
        if "verdict" in noted:
            self.verdicts[noted["item"]] = noted["verdict"]
        if "figure" in noted:
            self.blocks.append(f"![{noted['caption']}]({noted['figure']})")
        elif "image/png" in data:
            number = 1 + sum(file.startswith(f"figures/{name}_") for file in self.files)
            file = f"figures/{name}_{number}.png"
            self.files[file] = b64decode(data["image/png"])
            self.blocks.append(f"![Figure {number} of {name}]({file})")
        elif "text/markdown" in data:
            self._add_markdown(data["text/markdown"])
        elif "text/html" in data:
            lines = _STYLE_SHEET.sub("", data["text/html"]).splitlines()
            self.blocks.append("".join(lines))  # an empty line would end the HTML
        elif text := data.get("text/plain") or output.get("text"):
            self.blocks.append(_fenced(text, "text"))

    def _add_markdown(self, text: str) -> None:
        """Headings go down a level, below the title of the report. Fenced code stays as it is."""
        pieces = text.split("```")
        pieces[::2] = [_HEADING.sub("##", prose) for prose in pieces[::2]]
        self.blocks.append("```".join(pieces))


def _fenced(text: str, language: str) -> str:
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _is_runners_own(cell: Mapping[str, Any]) -> bool:
    """Whether papermill put the cell in, and for nothing but the runner's settings."""
    if "injected-parameters" not in cell["metadata"].get("tags", ()):
        return False
    return set(re.findall(r"^(\w+) =", cell["source"], re.MULTILINE)) <= {"out", "compare"}


def _link(heading: str) -> str:
    anchor = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
    return f"[{heading}](#{anchor})"
