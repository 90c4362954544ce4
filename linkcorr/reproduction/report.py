"""What a notebook shows, and saves for the report.

The report is the notebooks without their code: `linkcorr.reproduction.document` collects their text
and whatever they show through `Report`.
"""

import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import publish_display_data
from matplotlib.figure import Figure

from linkcorr.common.output import write_all

Entry = tuple[Hashable, Hashable]


def markdown(table: pd.DataFrame, form: str = "{:.2f}") -> str:
    """A frame as a Markdown table, with its index as the first columns."""
    names = [name or "" for name in table.index.names]
    labels = table.index.to_frame().astype(str).to_numpy().tolist()
    body = [
        label + [form.format(x) if isinstance(x, float) else str(x) for x in row]
        for label, row in zip(labels, table.astype(object).to_numpy(), strict=True)
    ]
    wordy = [any(re.search(r"[a-df-z]{2}", x) for x in map(str, table[c])) for c in table]
    rule = ["---"] * len(names) + ["---" if text else "--:" for text in wordy]
    rows = [[*names, *map(str, table.columns)], rule, *body]
    return "\n".join("| " + " | ".join(row) + " |" for row in rows)


@dataclass(frozen=True)
class Check:
    """A computed table and the printed one, both as text at the printed precision.

    ``explain`` gives the cause of a difference at (row, column), if it can establish one.
    """

    printed: pd.DataFrame
    computed: pd.DataFrame
    explain: Callable[[Entry], str | None] = field(default=lambda entry: None)
    note: str = ""
    caveat: str = ""

    @property
    def differs(self) -> pd.DataFrame:
        """True where the two are not the same."""
        return self.computed.loc[self.printed.index, self.printed.columns] != self.printed

    @property
    def causes(self) -> Mapping[str | None, list[Entry]]:
        """The entries that differ, by cause. Those under None are unexplained."""
        differs, causes = self.differs.stack(), dict[str | None, list[Entry]]()
        for *row, column in differs.index[differs]:
            entry = (row[0] if len(row) == 1 else tuple(row), column)
            causes.setdefault(self.explain(entry), []).append(entry)
        return causes

    @property
    def verdict(self) -> str:
        """One line that says how well the table is reproduced."""
        size, wrong = self.printed.size, int(self.differs.to_numpy().sum())
        if not wrong:
            return f"reproduced: all {size} entries match print" + self.caveat
        unexplained = len(self.causes.get(None, ()))
        state = "NOT reproduced" if unexplained else "reproduced, with known differences"
        rest = f"{unexplained} unexplained" if unexplained else f"{wrong} explained"
        return f"{state}: {size - wrong} of {size} entries match print, {rest}"

    def __str__(self) -> str:
        ours = self.computed.loc[self.printed.index, self.printed.columns]
        ours = ours.mask(self.differs, "**" + ours + "**")
        if ours.shape[1] <= 5:
            table = pd.concat([ours, self.printed.add_prefix("printed ")], axis=1)
        else:
            both = {"computed": ours, "printed": self.printed}
            table = pd.concat(both, axis=1).stack(0, future_stack=True)
        causes = [
            f"- {cause or 'Unexplained.'} ({_places(entries)})"
            for cause, entries in self.causes.items()
        ]
        return "\n\n".join(filter(None, [markdown(table), "\n".join(causes), self.note]))


def _places(entries: list[Entry]) -> str:
    if len(entries) > 12:
        return f"{len(entries)} entries, in bold"
    return "; ".join(f"{row}, {column}" for row, column in entries)


class Report:
    """Shows results in a notebook, and saves them under ``out`` unless that is None.

    Nothing is compared with print unless ``compare`` is true.
    """

    def __init__(self, out: str | None, compare: bool = True) -> None:
        self.out, self.compare = None if out is None else Path(out), compare

    def text(self, text: str, **metadata: str) -> None:
        """Show Markdown."""
        publish_display_data({"text/markdown": text}, {"linkcorr": metadata})

    def table(self, table: pd.DataFrame, title: str = "", form: str = "{:.2f}") -> None:
        """Show a table."""
        self.text(f"### {title}\n\n" * bool(title) + markdown(table, form))

    def verdict(self, title: str, verdict: str, body: str) -> None:
        """Show a finding that belongs in the checklist at the top of the report."""
        self.text(f"### {title}\n\n**Verdict:** {verdict}.\n\n{body}", item=title, verdict=verdict)

    def check(self, title: str, check: Check) -> None:
        """Show a computed table beside the printed one, or by itself if there is no comparing."""
        if self.compare:
            self.verdict(title, check.verdict, str(check))
        else:
            self.table(check.computed, title)

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Show a figure, and save it as figures/name.png."""
        image, file = BytesIO(), f"figures/{name}.png"
        figure.savefig(image, format="png", metadata={"Software": None})
        plt.close(figure)
        self._save(file, image.getvalue())
        size = {"width": int(100 * figure.get_figwidth())}
        metadata = {"image/png": size, "linkcorr": {"figure": file, "caption": caption}}
        publish_display_data({"image/png": image.getvalue()}, metadata)
        self.text(f"*{caption}*")

    def csv(self, name: str, table: pd.DataFrame) -> None:
        """Save a table, unrounded, as name.csv."""
        self._save(f"{name}.csv", table.to_csv(index=False).encode())

    def _save(self, file: str, content: bytes) -> None:
        if self.out is not None:
            write_all({self.out / file: content})
