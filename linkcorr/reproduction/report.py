"""What a notebook shows, and saves for the report.

`linkcorr.reproduction.document` collects the notebooks' text and whatever they show.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import pandas as pd
from IPython.display import publish_display_data
from matplotlib.figure import Figure

from linkcorr.common.output import write_all
from linkcorr.common.plot_style import as_png
from linkcorr.reproduction.catalogue import is_for_published

_WORD = re.compile(r"[a-z]{2}")
_PIXELS_PER_INCH_SHOWN = 100


def markdown(table: pd.DataFrame, form: str = "{:.2f}") -> str:
    """A Markdown table that starts with the index. Floats take ``form``, and NaN is left blank.

    >>> print(markdown(pd.DataFrame({"q": [0.9], "method": ["naive"]}, index=["best"])))
    |  | q | method |
    | --- | --: | --- |
    | best | 0.90 | naive |
    """

    def entry(value: object) -> str:
        if pd.isna(value):
            return ""
        return form.format(value) if isinstance(value, float) else str(value)

    labels = table.index.to_frame().astype(str).to_numpy()
    entries = table.astype(object).map(entry).to_numpy()
    alignments = ["---" if _WORD.search(" ".join(column)) else "--:" for column in entries.T]
    rows = [
        [*(name or "" for name in table.index.names), *table.columns],
        ["---"] * table.index.nlevels + alignments,
        *([*label, *values] for label, values in zip(labels, entries, strict=True)),
    ]
    lines = (" | ".join(str(cell).replace("|", r"\|") for cell in row) for row in rows)
    return "\n".join(f"| {line} |" for line in lines)


class Comparison(Protocol):
    """Computed values beside printed ones."""

    @property
    def computed(self) -> pd.DataFrame:
        """The computed table by itself."""

    @property
    def verdict(self) -> str:
        """One line that says how well the printed table is reproduced."""

    @property
    def evidence(self) -> str:
        """Both tables, and what is known of their differences, as Markdown."""


class Report:
    """Shows results in a notebook, and saves them under ``out`` unless that is None.

    With ``compare`` false the run is an experiment. Nothing is then compared with print, and no
    table, figure, file or column bears a number from the paper.
    """

    def __init__(self, out: str | None = None, compare: bool = True) -> None:
        self.out = None if out is None else Path(str(out)).expanduser()
        if self.out is not None and is_for_published(self.out):
            raise ValueError(f"only linkcorr reproduce writes to {out}; set out to another folder")
        self.compare = compare
        if not compare:
            self.text("*An experiment: only computed values are shown.*")

    def text(self, text: str, **noted: str) -> None:
        """Show Markdown."""
        publish_display_data({"text/markdown": text}, {"linkcorr": noted})

    def table(
        self, table: pd.DataFrame, title: str = "", form: str = "{:.2f}", *, number: str = ""
    ) -> None:
        """Show a table. ``number`` is its name in the paper, such as "Table 3"."""
        heading = f"### {self._numbered(number, title)}\n\n" if title else ""
        self.text(heading + markdown(table, form))

    def verdict(self, title: str, verdict: str, evidence: str) -> None:
        """Show a finding that belongs in the checklist at the top of the report."""
        text = f"### {title}\n\n**Verdict:** {verdict}.\n\n{evidence}"
        self.text(text, item=title, verdict=verdict)

    def check(self, title: str, comparison: Comparison, *, number: str = "") -> None:
        """Show a computed table beside the printed one, or in an experiment by itself."""
        if self.compare:
            self.verdict(self._numbered(number, title), comparison.verdict, comparison.evidence)
        else:
            self.table(comparison.computed, title)

    def figure(self, name: str, figure: Figure, caption: str, *, number: str = "") -> None:
        """Show a figure, and save it as figures/name.png.

        In an experiment, one that has a ``number`` in the paper is named after its caption.
        """
        if number and not self.compare:
            name = "_".join(re.findall(r"\w+", caption.lower()))
        image, file = as_png(figure), f"figures/{name}.png"
        self._save(file, image)

        caption = self._numbered(number, caption)
        size = {"width": int(_PIXELS_PER_INCH_SHOWN * figure.get_figwidth())}
        noted = {"figure": file, "caption": caption}
        publish_display_data({"image/png": image}, {"image/png": size, "linkcorr": noted})
        self.text(f"*{caption}*")

    def csv(self, name: str, table: pd.DataFrame, *, numbers: Sequence[str] = ()) -> None:
        """Save a table, unrounded, as name.csv. The columns ``numbers`` refer to the paper."""
        if not self.compare:
            table = table.drop(columns=list(numbers))
        self._save(f"{name}.csv", table.to_csv(index=False).encode())

    def _numbered(self, number: str, title: str) -> str:
        return f"{number}. {title}" if number and self.compare else title

    def _save(self, file: str, content: bytes) -> None:
        if self.out is not None:
            write_all({self.out / file: content})
