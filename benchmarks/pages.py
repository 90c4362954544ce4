"""Writing measured tables into the docs, so that no figure is pasted by hand.

A page marks the place of the table called ``blocks`` with two lines:

    <!-- table: blocks -->
    <!-- end: blocks -->
"""

from pathlib import Path

import pandas as pd

DOCS = Path(__file__).parents[1] / "docs"


def write_table(page: Path, name: str, table: pd.DataFrame, form: str = "{:.2f}") -> None:
    """Put ``table`` between the markers called ``name`` in ``page``, and print it."""
    start, end = f"<!-- table: {name} -->", f"<!-- end: {name} -->"
    text = page.read_text(encoding="utf-8")
    if text.count(start) != 1 or text.count(end) != 1 or text.index(end) < text.index(start):
        raise ValueError(f"{page} must hold {start} and then {end}, once each")
    before, after = text.split(start)[0], text.split(end)[1]
    shown = markdown(table, form)
    page.write_text(f"{before}{start}\n\n{shown}\n\n{end}{after}", encoding="utf-8")
    print(f"{name}\n\n{shown}\n", flush=True)


def markdown(table: pd.DataFrame, form: str = "{:.2f}") -> str:
    """A Markdown table that starts with the index. Floats take ``form``, and NaN is left blank."""

    def entry(value: object) -> str:
        if pd.isna(value):
            return ""
        return form.format(value) if isinstance(value, float) else str(value)

    labels = table.index.to_frame().astype(str).to_numpy()
    rows = [
        [*(name or "" for name in table.index.names), *table.columns],
        ["---"] * table.index.nlevels + ["--:"] * table.shape[1],
    ]
    for label, values in zip(labels, table.itertuples(index=False), strict=True):
        rows.append([*label, *map(entry, values)])
    lines = (" | ".join(str(cell).replace("|", "\\|") for cell in row) for row in rows)
    return "\n".join(f"| {line} |" for line in lines)
