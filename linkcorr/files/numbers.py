"""Numbers as people type them."""

import re

import pandas as pd

_GROUPED = re.compile(r"\d{1,3}([ '\u00a0\u202f\u2019]\d{3})+|\d{1,3}([.,]\d{3}){2,}")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def read_count(text: str, where: str) -> float:
    """A count, which may group its thousands where that cannot be taken for a decimal mark."""
    if _AMBIGUOUS.fullmatch(text):
        raise ValueError(
            f"{where} is {text!r}, which could be a fraction or thousands; "
            "save the counts as whole numbers with no thousands separator"
        )
    if _GROUPED.fullmatch(text):
        return float(re.sub(r"\D", "", text))
    if text.endswith("%"):
        raise ValueError(f"{where} is {text!r}; give counts, not percentages")
    return read_number(text, where)


def read_number(text: str, where: str) -> float:
    """A number with a decimal point or comma, or a percentage."""
    try:
        return float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        found = f"is {text!r}" if text else "is empty"
        raise ValueError(f"{where} {found}, where a number is needed") from None


def read_column(values: pd.Series, where: str, *, counts: bool = False) -> pd.Series:
    """A column of text as numbers."""
    read, text = read_count if counts else read_number, values.fillna("")
    return text.map({x: read(x, where) for x in text.unique()}).astype(float)
