"""From the text in a column to its categories."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from unicodedata import normalize

import pandas as pd

from linkcorr.common import checks
from linkcorr.files.reader import Reading
from linkcorr.files.sheet import ValueLabels, tidy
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


def categories(
    cells: pd.Series,
    reading: Reading,
    treatment: Treatment,
    value_labels: ValueLabels,
) -> pd.Series:
    """A categorical column of text, with its labels checked and put in order."""
    absent = {"", *reading.missing_labels}
    if treatment.missing == "drop":
        absent.update(value_labels.missing)
    found = [text for text in cells.cat.categories if text not in absent]
    check_labels(found, repr(cells.name), reading, treatment.missing)

    reasons = [label for label in dict.fromkeys(value_labels.missing) if label in found]
    answers = [label for label in found if label not in reasons]
    labels = [*_in_order(answers, str(cells.name), treatment, value_labels), *reasons]
    codes = cells.cat.set_categories(found).cat.set_categories(labels).cat.codes

    ordered = bool(treatment.ordered or treatment.order)
    if ordered:  # a reason for a missing value has no place in the order
        labels = [f"{MISSING} {label}" if label in reasons else label for label in labels]
    values = pd.Categorical.from_codes(codes, labels, ordered=ordered)
    return pd.Series(values, cells.index, name=cells.name)


def _in_order(
    found: list[str], name: str, treatment: Treatment, value_labels: ValueLabels
) -> list[str]:
    """In the order that the user gave, or that of the file's codes, or that of their numbers."""
    if treatment.order is not None:
        order = list(dict.fromkeys(map(tidy, treatment.order)))
        if unlisted := sorted(set(found) - set(order)):
            raise ValueError(f"the order given for {name!r} lacks {checks.examples(unlisted, 10)}")
        return order
    if set(found) <= set(by_code := list(value_labels.of.values())):
        return sorted(found, key=by_code.index)
    return [found[i] for i in label_order(found, name, strict=bool(treatment.ordered))]


def check_labels(labels: Sequence[str], owner: str, reading: Reading, missing: Missing) -> None:
    """Refuse labels that may not be categories of their own. Only the user knows."""
    if reading.exact_labels:
        return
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
