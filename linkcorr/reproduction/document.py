"""From executed notebooks to the report: their text and results, without their code."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

Executed = dict[str, Any]


def tidy(notebook: Executed) -> bytes:
    """The notebook without times, paths and progress bars, which differ from run to run."""
    notebook["metadata"].pop("papermill", None)
    for i, cell in enumerate(notebook["cells"]):
        cell["id"], tags = f"cell-{i}", cell["metadata"].get("tags")
        cell["metadata"] = {"tags": tags} if tags else {}
        if "outputs" in cell:
            cell["outputs"] = [x for x in cell["outputs"] if x.get("name") != "stderr"]
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()


def readme(notebooks: Mapping[str, Executed], parameters: Mapping[str, Any], compared: bool) -> str:
    """The report: a checklist of the verdicts, then each notebook as a section."""
    links = ", ".join(f"[{name}]({name}.ipynb)" for name in notebooks)
    parts = ["# linkcorr report", f"Written by linkcorr from these executed notebooks: {links}."]
    if not compared:
        settings = ", ".join(f"`{name} = {value!r}`" for name, value in parameters.items())
        parts.append(f"This run is an experiment, with {settings}. It shows computed values only.")
    blocks = [block for notebook in notebooks.values() for block in _blocks(notebook)]
    verdicts = [f"| {_link(x['item'])} | {x['verdict']} |" for _, x in blocks if "verdict" in x]
    if verdicts:
        parts += ["## Checklist", "\n".join(["| item | verdict |", "| --- | --- |", *verdicts])]
    parts += [re.sub(r"(?m)^#(?=#* )", "##", text) for text, _ in blocks]
    return "\n\n".join(parts) + "\n"


def _blocks(notebook: Executed) -> Iterator[tuple[str, Mapping[str, str]]]:
    """Each piece of Markdown, with what `Report` noted about it."""
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            yield "".join(cell["source"]), {}
        for output in cell.get("outputs", ()):
            data, noted = output.get("data", {}), output.get("metadata", {}).get("linkcorr", {})
            if "figure" in noted:
                yield f"![{noted['caption'].split('.')[0]}]({noted['figure']})", noted
            elif "text/markdown" in data:
                yield "".join(data["text/markdown"]), noted
            elif "text/plain" in data:
                yield "```text\n" + "".join(data["text/plain"]) + "\n```", noted


def _link(heading: str) -> str:
    anchor = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
    return f"[{heading}](#{anchor})"
