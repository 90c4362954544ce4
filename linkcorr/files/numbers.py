"""Numbers as people type them."""

import re

_GROUPED = re.compile(r"\d{1,3}([ '\u00a0\u202f\u2019]\d{3})+|\d{1,3}([.,]\d{3}){2,}")

FRACTION_OR_THOUSANDS = r"[1-9]\d{0,2}[.,]\d{3}"


def read_count(text: str, where: str) -> float:
    """A count, which may group its thousands where that cannot be taken for a decimal mark."""
    if re.fullmatch(FRACTION_OR_THOUSANDS, text):
        raise ValueError(
            f"{where} is {text!r}, which could be a fraction or thousands; "
            "write the counts as whole numbers with no thousands separator"
        )
    if _GROUPED.fullmatch(text):
        return float(re.sub(r"\D", "", text))
    if text.endswith("%"):
        raise ValueError(f"{where} is {text!r}; give counts, not percentages")
    return read_number(text, where)


def read_number(text: str, where: str) -> float:
    """A number with a decimal point or comma, or a percentage."""
    digits = text.removesuffix("%").replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        number = float(digits)
    except ValueError:
        found = f"is {text!r}" if text else "is empty"
        how = ", with no thousands separator" if looks_like_number(text) else ""
        raise ValueError(f"{where} {found}, where a number is needed{how}") from None
    return number / 100 if text.endswith("%") else number


def looks_like_number(text: str) -> bool:
    """Whether a cell holds only digits and the marks that go with them."""
    return bool(re.fullmatch(r"[-+]?[.,]?\d[\d.,'\s]*(e[-+]?\d+)?%?", text, re.IGNORECASE))


def count_up(texts: list[str]) -> bool:
    """Whether some cells hold whole numbers that each exceed the one before by 1."""
    if not texts or not all(text.isdecimal() for text in texts):
        return False
    first = int(texts[0])
    return [int(text) for text in texts] == list(range(first, first + len(texts)))
