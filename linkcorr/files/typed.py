"""From the text in a column to numbers, dates, truth values or categories.

A column is of the kind that all its values have. One that is nearly of a kind is refused.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal

import numpy as np
import pandas as pd

from linkcorr.analysis.basis import FEW_VALUES
from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.files.columns import numbers
from linkcorr.files.labels import MAY_BE_MISSING, Treatment
from linkcorr.files.numbers import looks_like_number
from linkcorr.files.records import Records
from linkcorr.files.sheet import tidy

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
    column = _Column(records, name)
    labels = column.labels.of
    is_labelled = set(column.present) <= set(labels)
    typed = column.typed(as_categories=as_categories or (is_labelled and not for_model))
    if labels and "numbers" in typed.kind:
        typed.remarks.append("without its value labels, which --categories would use")
    return replace(typed, codes={label: code for code, label in labels.items()})


class _Column:
    """The records' ``places`` among the distinct ``texts``. Those ``present`` are not missing."""

    def __init__(self, records: Records, name: str) -> None:
        self.records, self.name, self.title = records, name, records.title(name)
        self.labels, self.date_format = records.value_labels(name), records.reader.date_format
        cells = records.texts(name)
        self.places, self.texts = cells.codes, [tidy(text) for text in cells.categories]
        self.blanks = {"NA", *self.labels.missing}.intersection(self.texts)
        absent = {"NA", *records.absent(name)}
        self.present = [x for x in self.texts if absent.isdisjoint([x, self.labels.of.get(x)])]

    def typed(self, *, as_categories: bool) -> Typed:
        present = self.present
        if not present:
            raise ValueError(f"{self.title} has no values; leave it out")
        if as_categories:
            return self._categories()
        if all(text in _TRUTH for text in present):
            truth = self._each({text: _TRUTH[text] for text in present}, None, object)
            return Typed(pd.array(truth, "boolean"), "true or false", self._missing_remarks())

        all_numbers = all(map(_NUMBER.fullmatch, present))
        if self.date_format or not all_numbers:
            dates = {x: date for x in present if (date := self._date(x)) is not None}
            if len(dates) == len(present):
                return self._dates(dates)
            if not all_numbers:
                self._refuse_unread_dates(dates)
        stored_as_text = self.records.stored_type(self.name) == "VARCHAR"
        if stored_as_text or any(map(_CODE.fullmatch, present)):
            return self._categories()
        if all_numbers:
            return self._numbers()
        self._refuse_unread_numbers()
        return self._categories()

    def _categories(self) -> Typed:
        values = Treatment().read(self.records, self.name)
        is_code = not self.labels.of and any(map(_NUMBER.fullmatch, values.categories))
        return Typed(values, "codes" if is_code else "categories")

    def _numbers(self) -> Typed:
        is_present = self._each(dict.fromkeys(self.present, True), False, bool)
        values = np.where(is_present, numbers(self.records, self.name), np.nan)
        has_commas = any("," in text for text in self.present)
        remarks = (["with decimal commas"] if has_commas else []) + self._missing_remarks()
        known = values[~np.isnan(values)]
        whole = (known == np.floor(known)).all() and np.abs(known).max() < 2**53
        return Typed(values, "whole numbers" if whole else "numbers", remarks)

    def _date(self, text: str) -> datetime | None:
        stated = self.date_format
        try:
            if _ISO_DATE.fullmatch(text):
                return datetime.fromisoformat(text)
            return datetime.strptime(text, stated) if stated else None
        except (ValueError, re.error):
            return None

    def _dates(self, dates: dict[str, datetime]) -> Typed:
        date = next(iter(dates.values()))
        remarks = [] if all(map(_ISO_DATE.fullmatch, dates)) else [f"as {self.date_format}"]
        if remarks and "%y" in str(self.date_format):
            raise ValueError(f"the years in {self.title} have no century; write them in full")
        if any((other.tzinfo is None) != (date.tzinfo is None) for other in dates.values()):
            raise ValueError(f"only some times in {self.title} have a time zone; give all or none")
        if date.tzinfo is not None:
            dates = {x: own.astimezone(UTC).replace(tzinfo=None) for x, own in dates.items()}
            remarks.append("in UTC")
        whole_days = all(own.time() == datetime.min.time() for own in dates.values())
        kind: Kind = "dates" if whole_days else "dates with times"
        return Typed(
            self._each(dates, None, "datetime64[us]"), kind, remarks + self._missing_remarks()
        )

    def _refuse_unread_dates(self, dates: Collection[str]) -> None:
        unread = [text for text in self.present if text not in dates]
        like_dates = list(filter(_LIKE_A_DATE.fullmatch, unread))
        if 2 * (len(dates) + len(like_dates)) > len(self.present):
            raise ValueError(
                f"{self.title} seems to hold dates, but {checks.examples(unread)} cannot be read "
                "as such. Give their form with --date-format, such as %d/%m/%Y; or name with --na "
                "what is missing; or keep the column as text with --categories"
            )

    def _refuse_unread_numbers(self) -> None:
        """A few numbers among other labels, as in 0, 1, 2, 3+, are categories."""
        unread = [text for text in self.present if not _NUMBER.fullmatch(text)]
        like_numbers = sum(looks_like_number(x.strip(_AROUND_A_NUMBER)) for x in self.present)
        mostly = like_numbers > max(FEW_VALUES, len(self.present) / 2)
        if mostly or (like_numbers and set(unread) <= set(MAY_BE_MISSING)):
            raise ValueError(
                f"{self.title} seems to hold numbers, but also has {checks.examples(unread)}. "
                "Write them plainly, with no unit or thousands separator; or name with --na what "
                "is missing; or keep the column as text with --categories"
            )

    def _each(self, by_text: Mapping[str, object], missing: object, dtype: Any) -> Array:
        """Each record's value, from that of each text."""
        return np.array([by_text.get(text, missing) for text in self.texts], dtype)[self.places]

    def _missing_remarks(self) -> list[str]:
        return [f"{checks.examples(sorted(self.blanks), 9)} read as missing"] if self.blanks else []
