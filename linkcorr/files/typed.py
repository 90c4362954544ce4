"""From the text in a column to numbers, dates, truth values or categories.

A column is of the kind that all its values have. One that is nearly of a kind is refused.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, time
from typing import Any, Literal

import numpy as np
import pandas as pd

from linkcorr.analysis.basis import FEW_VALUES
from linkcorr.common import checks
from linkcorr.files.columns import numbers, without
from linkcorr.files.labels import MAY_BE_MISSING, Treatment
from linkcorr.files.numbers import looks_like_number
from linkcorr.files.records import Records

Kind = Literal[
    "whole numbers", "numbers", "dates", "dates with times", "true or false", "categories", "codes"
]
"""Codes are categories that look like numbers, but are text, as 007 is."""

_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_CODE = re.compile(r"0\d+|\d{16,}")
"""As a number it would lose its first zeros, or its last digits."""

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?")
_LIKE_A_DATE = re.compile(
    r"(\d{1,4}([-/.])\d\d?\2\d{1,4}|\d\d?\W?[a-z]{3,9}\W?(\d\d){1,2}|[a-z]{3,9}\.? \d\d?,? \d{4})"
    r"([ T]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_TRUTH = {"True": True, "TRUE": True, "true": True, "False": False, "FALSE": False, "false": False}
_AROUND_A_NUMBER = "$€£¥()<>- \N{NO-BREAK SPACE}"
_OR_ELSE = "or name with --na what is missing; or keep the column as text with --categories"


@dataclass(frozen=True, eq=False)
class Typed:
    """A column's ``values``, their ``kind``, and ``remarks`` on how they were read.

    ``codes`` are those that its file has for its value labels, if any.
    """

    values: Any
    kind: Kind
    remarks: list[str] = field(default_factory=list)
    codes: Mapping[str, str] = field(default_factory=dict)

    @property
    def description(self) -> str:
        """Such as "numbers, with 3 missing"."""
        remarks = list(self.remarks)
        if self.kind in ("categories", "codes"):
            labels = self.values.categories
            remarks.insert(0, f"{len(labels):,} values: {checks.examples(labels, FEW_VALUES)}")
        if missing := np.count_nonzero(pd.isna(self.values)):
            remarks.append(f"{missing:,} missing")
        kind = "codes, kept as text" if self.kind == "codes" else self.kind
        return "; ".join([kind, *remarks])


def read_typed(
    records: Records, name: str, *, as_categories: bool = False, for_model: bool = False
) -> Typed:
    """A loaded column. Codes that all have value labels are categories, except ``for_model``."""
    labels, absent = records.value_labels(name), {"NA", *records.absent(name)}
    texts = records.cells(name, labelled=False)
    cells = without(texts, [*absent, *(code for code in labels.of if labels.of[code] in absent)])
    if cells.categories.empty:
        raise ValueError(f"{records.title(name)} has no values; leave it out")
    codes = {label: code for code, label in labels.of.items()}

    is_labelled = cells.categories.isin(labels.of).all()
    if not (as_categories or (is_labelled and not for_model)) and (
        typed := _truths(cells) or _dates(cells, records, name) or _numbers(cells, records, name)
    ):
        if blanks := sorted({"NA", *labels.missing}.intersection(texts.categories)):
            typed.remarks.append(f"{checks.examples(blanks, 9)} read as missing")
        if codes and "numbers" in typed.kind:
            typed.remarks.append("without its value labels, which --categories would use")
        return replace(typed, codes=codes)
    values = Treatment().read(records, name)
    is_code = not codes and any(map(_NUMBER.fullmatch, values.categories))
    return Typed(values, "codes" if is_code else "categories", codes=codes)


def _truths(cells: pd.Categorical) -> Typed | None:
    if not cells.categories.isin(_TRUTH).all():
        return None
    truths = pd.array([_TRUTH[text] for text in cells.categories], "boolean")
    return Typed(truths.take(cells.codes, allow_fill=True), "true or false")


def _dates(cells: pd.Categorical, records: Records, name: str) -> Typed | None:
    title, stated, texts = records.title(name), records.reader.date_format, cells.categories
    if not stated and all(map(_NUMBER.fullmatch, texts)):
        return None
    found = {text: date for text in texts if (date := _date(text, stated))}
    if unread := [text for text in texts if text not in found]:
        like_dates = len(found) + sum(bool(_LIKE_A_DATE.fullmatch(text)) for text in unread)
        if 2 * like_dates <= len(texts) or all(map(_NUMBER.fullmatch, texts)):
            return None
        raise ValueError(
            f"{title} seems to hold dates, but {checks.examples(unread)} cannot be read as such. "
            f"Give their form with --date-format, such as %d/%m/%Y; {_OR_ELSE}"
        )

    dates = list(found.values())
    remarks = [] if all(map(_ISO_DATE.fullmatch, texts)) else [f"as {stated}"]
    if remarks and "%y" in str(stated):
        raise ValueError(f"the years in {title} have no century; write them in full")
    if any(date.tzinfo for date in dates):
        if not all(date.tzinfo for date in dates):
            raise ValueError(f"only some times in {title} have a time zone; give all or none")
        dates = [date.astimezone(UTC).replace(tzinfo=None) for date in dates]
        remarks.append("in UTC")
    kind: Kind = "dates" if all(date.time() == time.min for date in dates) else "dates with times"
    return Typed(np.array([*dates, None], "datetime64[us]")[cells.codes], kind, remarks)


def _date(text: str, stated: str | None) -> datetime | None:
    try:
        if _ISO_DATE.fullmatch(text):
            return datetime.fromisoformat(text)
        return datetime.strptime(text, stated) if stated else None
    except (ValueError, re.error):
        return None


def _numbers(cells: pd.Categorical, records: Records, name: str) -> Typed | None:
    """A few numbers among other labels, as in 0, 1, 2, 3+, are categories."""
    texts = cells.categories
    if records.stored_type(name) == "VARCHAR" or any(map(_CODE.fullmatch, texts)):
        return None
    if unread := [text for text in texts if not _NUMBER.fullmatch(text)]:
        like_numbers = sum(looks_like_number(text.strip(_AROUND_A_NUMBER)) for text in texts)
        mostly = like_numbers > max(FEW_VALUES, len(texts) / 2)
        if not mostly and not (like_numbers and set(unread) <= set(MAY_BE_MISSING)):
            return None
        raise ValueError(
            f"{records.title(name)} seems to hold numbers, but also has {checks.examples(unread)}. "
            f"Write them plainly, with no unit or thousands separator; {_OR_ELSE}"
        )
    values = np.where(cells.isna(), np.nan, numbers(records, name))
    known = values[~cells.isna()]
    whole = (known == np.floor(known)).all() and np.abs(known).max() < 2**53
    remarks = ["with decimal commas"] if any("," in text for text in texts) else []
    return Typed(values, "whole numbers" if whole else "numbers", remarks)
