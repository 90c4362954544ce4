"""From the text in a column to its categories."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from unicodedata import normalize

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.files.sheet import ValueLabels, tidy
from linkcorr.files.workspace import Reading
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
    value_labels: ValueLabels | None = None,
) -> pd.Series:
    """A categorical column of text, with its labels tidied, checked and put in order."""
    value_labels = value_labels or ValueLabels()
    absent = {"", *reading.missing_labels}
    if treatment.missing == "drop":
        absent.update(value_labels.missing)
    texts = [tidy(text) for text in cells.cat.categories]
    found = list(dict.fromkeys(text for text in texts if text not in absent))
    check_labels(found, repr(cells.name), reading, treatment.missing)

    reasons = [label for label in dict.fromkeys(value_labels.missing) if label in found]
    answers = [label for label in found if label not in reasons]
    labels = [*_in_order(answers, str(cells.name), treatment, value_labels), *reasons]
    places = {label: place for place, label in enumerate(labels)}
    codes = np.array([-1 if text in absent else places[text] for text in texts], dtype=np.int32)

    ordered = bool(treatment.ordered or treatment.order)
    if ordered:  # a reason for a missing value has no place in the order
        labels = [f"{MISSING} {label}" if label in reasons else label for label in labels]
    values = pd.Categorical.from_codes(codes[cells.cat.codes.to_numpy()], labels, ordered=ordered)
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
    if set(found) <= set(value_labels.order):
        return sorted(found, key=list(value_labels.order).index)
    return [found[i] for i in label_order(found, name, strict=bool(treatment.ordered))]


def check_labels(labels: Iterable[str], owner: str, reading: Reading, missing: Missing) -> None:
    """Refuse labels that may not be categories of their own. Only the user knows."""
    if reading.exact_labels:
        return
    spellings: dict[object, str] = {}
    for label in sorted(labels):
        if _NO_VALUE.fullmatch(label):
            raise ValueError(
                f"{owner} has a cell with no value: {label!r}. Put its value there (a spreadsheet "
                "stores those of formulas when it saves), or name it with --na if it is missing"
            )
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


def _meaning(label: str) -> object:
    """What North shares with north, and 1 with 1.0 and 01."""
    if re.fullmatch(r"-?\d+([.,]0{1,2}|\.\d+)?(e[-+]\d{1,3})?", label):
        return Decimal(label.replace(",", "."))
    return " ".join(normalize("NFKC", label).casefold().rstrip(".").split())
