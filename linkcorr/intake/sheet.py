"""The sheet for clerical review: writing it, and reading it back.

It is a stored format. The columns ``a`` and ``b`` hold the ids, ``a_NAME`` and ``b_NAME`` the
records' fields, and ``correct`` the answers. Only the ids and the answers are needed.
"""

import re
from collections.abc import Hashable
from os import PathLike

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array, as_pandas
from linkcorr.common.text import for_spreadsheet
from linkcorr.intake.candidates import Candidates
from linkcorr.intake.columns import answers
from linkcorr.intake.lookup import id_names, ids_of, places_of

_FIELD_AGREES = 0.9
"""The share of a field's values that must be the same in the sheet as in the file."""


def blank_sheet(pairs: Candidates, places: Array) -> pd.DataFrame:
    """The sheet for some pairs. Like fields stand side by side, and the scores are left off."""
    sheet = {}
    for name, file, records in (("a", pairs.a, pairs.in_a), ("b", pairs.b, pairs.in_b)):
        shown = file.iloc[records[places]]
        sheet[name] = shown.index.to_numpy()
        sheet |= {f"{name}_{field}": values.to_numpy() for field, values in shown.items()}
    fields = sorted(sheet.keys() - {"a", "b"}, key=lambda column: (column[2:], column))
    return pd.DataFrame(sheet)[["a", "b", *fields]].map(for_spreadsheet).assign(correct=pd.NA)


def read_sheet(sheet: pd.DataFrame | pd.Series, pairs: Candidates) -> tuple[Array, Array, Array]:
    """The places of the answered pairs, and the yeses and the noes of each."""
    frame = _as_frame(sheet)
    ids_a, ids_b = _id_columns(frame, pairs)
    answered, yes = _answers(frame)

    in_a = _records("a", ids_a[answered], pairs.a)
    in_b = _records("b", ids_b[answered], pairs.b)
    places = places_of(pairs, in_a, in_b)
    if (foreign := places < 0).any():
        ids = zip(ids_a[answered][foreign], ids_b[answered][foreign], strict=True)
        raise ValueError(
            f"the review does not belong to these pairs: {foreign.sum():,} of its "
            f"{len(places):,} pairs are not among them, such as {checks.examples(ids)}"
        )
    _check_fields(frame[answered], "a", pairs.a.iloc[in_a])
    _check_fields(frame[answered], "b", pairs.b.iloc[in_b])

    # A pair may stand in the sheet more than once, if its answers agree.
    verdicts = pd.Series(yes[answered]).groupby(places).mean()
    if len(torn := verdicts.index[(verdicts > 0) & (verdicts < 1)]):
        examples = checks.examples(ids_of(pairs, torn.to_numpy()))
        raise ValueError(f"the review says both yes and no of {examples}")
    return verdicts.index.to_numpy(), verdicts.to_numpy(int), 1 - verdicts.to_numpy(int)


def _as_frame(sheet: object) -> pd.DataFrame:
    if isinstance(sheet, str | PathLike):
        raise ValueError(
            "review must be a DataFrame, not a path; read it with pd.read_excel(path, dtype=str)"
        )
    if isinstance(sheet, pd.Series):
        sheet = sheet.to_frame("correct")
    frame = as_pandas("review", sheet)
    if frame.index.nlevels == 2 and _column(frame, "a") is None:
        swapped = list(frame.index.names) == ["b", "a"]
        return frame.rename_axis(["b", "a"] if swapped else ["a", "b"]).reset_index()
    return frame


def _answers(frame: pd.DataFrame) -> tuple[Array, Array]:
    """For each row, whether it has an answer, and whether that is yes."""
    given = _column(frame, "correct")
    if given is None:
        raise ValueError(
            "the review needs one column 'correct', with yes or no for each pair; its columns are "
            f"{checks.examples(frame.columns, 40)}"
        )
    answered = ~_blank(given)
    yes, understood = answers(given)
    if not understood[answered].all():
        raise ValueError(
            f"the review's column 'correct' holds "
            f"{checks.examples(given[answered & ~understood].unique())}; write yes or no, 1 or 0, "
            "or TRUE or FALSE, and leave an undecided pair blank"
        )
    if not answered.any():
        raise ValueError("the review's column 'correct' is blank; fill it in with yes or no")
    return answered, yes


def _id_columns(frame: pd.DataFrame, pairs: Candidates) -> tuple[pd.Series, pd.Series]:
    for names in id_names(pairs):
        ids_a, ids_b = (_column(frame, name) for name in names)
        if ids_a is not None and ids_b is not None:
            return ids_a, ids_b
    raise ValueError(
        "the review needs the ids of each pair in the columns 'a' and 'b'; its columns are "
        f"{checks.examples(frame.columns, 40)}"
    )


def _column(frame: pd.DataFrame, name: Hashable) -> pd.Series | None:
    """The one column with this name, in any letter case."""
    found = [place for place, own in enumerate(frame.columns) if _plain(own) == _plain(name)]
    return frame.iloc[:, found[0]] if len(found) == 1 else None


def _blank(values: pd.Series) -> Array:
    return np.asarray(values.isna() | (values.astype(str).str.strip() == ""))


def _plain(value: object) -> str:
    """Text without what a spreadsheet adds or drops: an apostrophe, leading zeros, a final .0."""
    text = str(value).strip().removeprefix("'").casefold()
    if whole := re.fullmatch(r"0*(\d+?)(\.0+)?", text):
        return whole[1]
    return text


def _records(name: str, ids: pd.Series, file: pd.DataFrame) -> Array:
    """The position of each id in its file, also after a round trip through a spreadsheet."""
    index = file.index.to_flat_index()
    places = np.asarray(index.get_indexer(pd.Index(ids.astype(object), tupleize_cols=False)))
    if (places >= 0).all():
        return places
    plain, wanted = pd.Index(map(_plain, index)), pd.Index(map(_plain, ids))
    if len(alike := wanted[wanted.isin(plain[plain.duplicated()])]):
        raise ValueError(
            f"the review's id {alike[0]!r} could be any of "
            f"{checks.examples(index[plain == alike[0]])} in file {name}; read its ids as text"
        )
    distinct = np.flatnonzero(~plain.duplicated())
    places = plain[distinct].get_indexer(wanted)
    if (unknown := places < 0).any():
        raise ValueError(
            f"the review does not belong to these pairs: {unknown.sum():,} of its ids are not in "
            f"file {name}, such as {checks.examples(ids[unknown])}. That file's look like "
            f"{checks.examples(index)}"
        )
    return np.asarray(distinct[places])


def _check_fields(frame: pd.DataFrame, name: str, records: pd.DataFrame) -> None:
    """Refuse a sheet whose ids fit but whose records are others, as when ids are row numbers.

    A spreadsheet rewrites dates and fractions, so only values without separators are compared, and
    only half of the fields need agree.
    """
    agree: list[Hashable] = []
    differ: list[Hashable] = []
    for field, values in records.items():
        shown = _column(frame, f"{name}_{field}")
        if shown is None:
            continue
        ours, theirs = (np.array([_plain(x) for x in column]) for column in (values, shown))
        comparable = np.array([re.search(r"\d[-/.,:e]", x) is None for x in ours])
        comparable &= ~_blank(values) & ~_blank(shown)
        if not comparable.any():
            continue
        if np.mean(ours[comparable] == theirs[comparable]) >= _FIELD_AGREES:
            agree.append(shown.name)
        else:
            differ.append(shown.name)
    if len(differ) > len(agree):
        raise ValueError(
            f"the review does not belong to these pairs: its columns {checks.examples(differ)} "
            f"differ from the records of file {name} that have its ids. If the file has been "
            "recoded since, leave those columns out"
        )
