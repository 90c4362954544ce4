"""The order of labels that hold numbers, such as 5-9, under 5, 5,000+ and (500,1e+03]."""

import math
import re
from collections.abc import Hashable, Sequence
from contextlib import suppress

from linkcorr.common import checks
from linkcorr.tables.labelled import MISSING

_INTERVAL = re.compile(r"[\[(]\s*([^,;\s]+)\s*[,;]\s*([^,;\s]+)\s*[\])]")
_NUMBER = re.compile(r"(?:^-)?\d+(?:[., ']\d{3}(?!\d))*(?:[.,]\d+)?(?:e[-+]?\d+)?", re.IGNORECASE)
_BELOW = re.compile(
    r"^\s*(?:<|≤|under|below|less than|up to)|or (?:less|under|fewer)", re.IGNORECASE
)
_ABOVE = re.compile(r"^\s*(?:>|over|above|more than)", re.IGNORECASE)
_SCALE = re.compile(r"\d\s*(k|m|bn|million|thousand)\b", re.IGNORECASE)
_PERIOD = re.compile(r"\d\W*(min|hour|day|week|month|year)", re.IGNORECASE)


def label_order(labels: Sequence[Hashable], name: Hashable, *, strict: bool = False) -> list[int]:
    """The positions of the labels, sorted by the first number in each, and then by their text.

    With ``strict`` the order matters, and one that the numbers do not settle is refused.
    """

    def sorting(thousands: str) -> tuple[list[int], list[tuple[float, int]]]:
        places = [_place(label, thousands) for label in labels]
        return sorted(range(len(labels)), key=lambda i: (places[i], str(labels[i]))), places

    order, places = sorting(thousands=",")
    ranked = [place for place, label in zip(places, labels, strict=True) if label != MISSING]
    if strict and len(ranked) > 2:
        distinct = {place for place in ranked if place[0] < math.inf}
        # 1.500 is a fraction in English and thousands in German. It must not matter which.
        points_matter = _could_group_by_points(labels) and sorting(thousands=",.")[0] != order
        if len(distinct) < len(ranked) or _mix_units(labels) or points_matter:
            raise ValueError(
                f"the order of {name!r} is not clear from its labels "
                f"({checks.examples([labels[i] for i in order], 5)}); list them in order, as "
                "pandas categories"
            )
    return order


def _mix_units(labels: Sequence[Hashable]) -> bool:
    """Whether the numbers are in several units, as in 500 and 2k, or 6 months and 1 year."""
    texts = [str(label).casefold() for label in labels if label != MISSING]
    scales = {found[1] if (found := _SCALE.search(text)) else "" for text in texts}
    periods = {found[1] for text in texts if (found := _PERIOD.search(text))}
    return len(scales) > 1 or len(periods) > 1


def _could_group_by_points(labels: Sequence[Hashable]) -> bool:
    texts = [label for label in labels if isinstance(label, str)]
    return not any(re.search(r"\b0\.\d|\.\d{1,2}\b|\.\d{4}", text) for text in texts)


def _place(label: Hashable, thousands: str) -> tuple[float, int]:
    """Where a class begins, and whether it lies below (-1), at (0) or above (1) that number."""
    if checks.is_number(label):
        return float(label), 0  # type: ignore[arg-type]
    text = str(label).strip().replace("\N{MINUS SIGN}", "-")
    if interval := _INTERVAL.fullmatch(text):
        with suppress(ValueError):
            return float(interval[1]), int(text.startswith("("))
    number = _NUMBER.search(text)
    if number is None:
        return math.inf, 0
    digits = number[0]
    if not re.match(r"-?0", digits):
        digits = re.sub(rf"[{thousands} '](?=\d{{3}}(?!\d))", "", digits)
    try:
        value = float(digits.replace(",", "."))
    except ValueError:  # two points can only group thousands
        value = float(re.sub(r"[., ']", "", digits))
    if _BELOW.search(text):
        return value, -1
    return value, int(bool(_ABOVE.search(text)))
