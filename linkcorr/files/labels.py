"""From the text in a column to its categories."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from unicodedata import normalize

import pandas as pd

from linkcorr.common import checks
from linkcorr.files.records import Records
from linkcorr.files.sheet import tidy
from linkcorr.tables.crosstab import Missing, label_order
from linkcorr.tables.labelled import MISSING

_NO_VALUE = re.compile(r"#N/A|#SPILL!|#NAME\?|#[A-Z/0]+!|#(formula|merged) .*!")
MAY_BE_MISSING = ("NA", "N/A", "<NA>", "NaN", "nan", "NULL", r"\N", ".")


@dataclass(frozen=True)
class Treatment:
    """What to do with a variable's missing values, and whether and how it is ordered."""

    missing: Missing = "category"
    ordered: bool | None = None
    order: Sequence[str] | None = None

    def read(self, records: Records, name: str) -> pd.Categorical:
        """A loaded column in which each row is one record."""
        refuse_identifier(records, name, len(records))
        return self.categories(records.cells(name), records, name)

    def categories(self, cells: pd.Categorical, records: Records, name: str) -> pd.Categorical:
        """Some cells of a column, with their labels checked and put in order."""
        value_labels = records.value_labels(name)
        absent = records.absent(name, reasons=self.missing == "drop")
        found = [text for text in cells.categories if text not in absent]
        if not records.reader.exact_labels:
            check_labels(found, repr(name), self.missing)

        reasons = [label for label in dict.fromkeys(value_labels.missing) if label in found]
        answers = [label for label in found if label not in reasons]
        labels = [*self._in_order(answers, name, list(value_labels.of.values())), *reasons]
        codes = cells.set_categories(found).set_categories(labels).codes

        ordered = bool(self.ordered or self.order)
        if ordered:  # a reason for a missing value has no place in the order
            labels = [f"{MISSING} {label}" if label in reasons else label for label in labels]
        return pd.Categorical.from_codes(codes, labels, ordered=ordered)

    def _in_order(self, found: list[str], name: str, by_code: list[str]) -> list[str]:
        """In the order that the user gave, or that of the file's codes, or of their numbers."""
        if self.order is not None:
            order = list(dict.fromkeys(map(tidy, self.order)))
            if unlisted := checks.examples(sorted(set(found) - set(order)), 10):
                raise ValueError(f"the order given for {name!r} lacks {unlisted}")
            return order
        if set(found) <= set(by_code):
            return sorted(found, key=by_code.index)
        return [found[i] for i in label_order(found, name, strict=bool(self.ordered))]


def refuse_identifier(records: Records, name: str, links: float) -> None:
    """Refuse a loaded column with too many categories, before they are fetched."""
    categories = records.aggregate(f"count(DISTINCT {records.stored(name)})")
    checks.no_identifier(name, categories, links)
    checks.table_size(categories, 1)


def check_labels(labels: Sequence[str], owner: str, missing: Missing) -> None:
    """Refuse labels that may not be categories of their own. Only the user knows."""
    refuse_no_value(labels, owner)
    spellings: dict[object, str] = {}
    for label in sorted(labels):
        if missing == "drop" and label in MAY_BE_MISSING:
            raise ValueError(
                f"{owner} has the label {label!r}. Pass --na {label} if that is a missing value, "
                "or --exact-labels if it is a category"
            )
        twin = spellings.setdefault(_meaning(label), label)
        if twin != label:
            raise ValueError(
                f"the labels {twin!r} and {label!r} of {owner} differ only in letter case or "
                "spelling. Make them the same, or pass --exact-labels if they are two categories"
            )


def refuse_no_value(labels: Iterable[str], owner: str) -> None:
    """Refuse a spreadsheet's errors, and the marks for its cells that have no value."""
    if marks := sorted(filter(_NO_VALUE.fullmatch, labels)):
        raise ValueError(
            f"{owner} has a cell with no value: {marks[0]!r}. Put its value there (a spreadsheet "
            "stores those of formulas when it saves), or name it with --na if it is missing"
        )


def _meaning(label: str) -> object:
    """What North shares with north, and 1 with 1.0 and 01."""
    if re.fullmatch(r"-?\d+([.,]0{1,2}|\.\d+)?(e[-+]\d{1,3})?", label):
        return Decimal(label.replace(",", "."))
    words = normalize("NFKC", label).casefold().rstrip(".").split()
    return "".join(filter(str.isprintable, " ".join(words)))
