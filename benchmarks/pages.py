"""Writing measured tables into the docs, so that no figure is pasted by hand.

A page marks the place of the table called ``blocks`` with two lines:

    <!-- table: blocks -->
    <!-- end: blocks -->
"""

from pathlib import Path

import pandas as pd

from linkcorr.reproduction.report import markdown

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
