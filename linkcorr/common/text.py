"""Users' labels stay text, wherever they are written."""

import re

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def printable(label: object) -> str:
    """For a terminal: control characters are spelt out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(label))


def for_figure(label: object, longest: int = 28) -> str:
    """For matplotlib, which reads mathematics between dollar signs."""
    text = printable(label)
    return (text if len(text) <= longest else text[: longest - 1] + "…").replace("$", r"\$")


def for_spreadsheet(label: object) -> object:
    """For CSV: an apostrophe goes before anything that a spreadsheet would run as a formula."""
    if isinstance(label, str) and label.lstrip().startswith(("=", "+", "-", "@")):
        return label if _NUMBER.fullmatch(label) else f"'{label}"
    return label
