"""Splink's predictions and labels, and clusters, as pairs with the ids in the columns a and b."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.intake.columns import as_numbers, first_named, plain_name
from linkcorr.intake.flags import CLERICAL, not_accepted, possible_flags
from linkcorr.intake.ids import cluster_column_of, splink_stems

_SOURCES = ("source_dataset", "z_zsource", "z_source", "source", "source_file", "dataset", "file")


def orient_splink(
    frame: pd.DataFrame, id_column: str, source_column: str, a_name: str | None
) -> pd.DataFrame:
    """The pairs between the two datasets, with file a's ids in ``a`` whichever side it is on."""
    wanted = [f"{stem}_{side}" for stem in (id_column, source_column) for side in "lr"]
    left, right, source_l, source_r = (
        checks.column(frame, first_named(frame, [name]) or name, "the predictions")
        for name in wanted
    )
    if not len(frame):
        raise ValueError("there are no pairs")
    a_is_left, a_is_right = _from_a(
        "the predictions (of link_type 'link_only' or 'link_and_dedupe')",
        a_name,
        source_l,
        source_r,
    )
    if (within := a_is_left == a_is_right).any():  # as from link_and_dedupe
        return orient_splink(frame[~within], id_column, source_column, a_name)
    if a_is_left.all():
        ids = {"a": left, "b": right}
    elif a_is_right.all():
        ids = {"a": right, "b": left}
    else:
        left, right = left.astype(object), right.astype(object)
        ids = {"a": left.where(a_is_left, right), "b": right.where(a_is_left, left)}
    return pd.DataFrame({**dict(frame.items()), **ids}, copy=False)


def splinks_labels(labels: pd.DataFrame, a_name: str | None) -> pd.DataFrame:
    """Splink's table of labels as a review sheet. Its pairs within one dataset are no links."""
    labels = labels.rename(columns=lambda name: CLERICAL if plain_name(name) == CLERICAL else name)
    if (stems := splink_stems(labels)) is None:
        raise ValueError(
            "Splink's labels need the columns source_dataset_l, unique_id_l, source_dataset_r and "
            f"unique_id_r; these have {checks.examples(labels.columns, 40)}"
        )
    try:
        sheet = orient_splink(labels, *stems, a_name)
    except ValueError as error:
        raise ValueError(
            "Splink's labels must be of the two datasets that the pairs were read with, by "
            f"Pairs.from_splink; {error}"
        ) from None
    score = as_numbers(sheet[CLERICAL])
    if score is None or ((score < 0) | (score > 1)).any():
        raise ValueError(f"{CLERICAL!r} of Splink's labels must hold numbers from 0 to 1")
    return sheet.assign(correct=np.select([score > 0.5, score < 0.5], ["yes", "no"], "unsure"))


def _from_a(owner: str, a_name: str | None, *sources: pd.Series) -> list[Array]:
    """For each column that names datasets, whether each of its rows names file a."""
    coded = [pd.factorize(source, use_na_sentinel=False) for source in sources]
    names = sorted({str(name) for _, distinct in coded for name in distinct})
    if len(names) != 2:
        raise ValueError(
            f"{owner} must be of exactly two datasets, but have {checks.examples(names)}; keep the "
            "rows of two"
        )
    if a_name is None and names == ["a", "b"]:
        a_name = "a"
    if str(a_name) not in names:
        raise ValueError(
            f"a_name must be one of {checks.examples(names)}: say with a_name= which is file a"
        )
    return [np.array([str(x) == str(a_name) for x in distinct])[codes] for codes, distinct in coded]


def cluster_columns(
    frame: pd.DataFrame,
    cluster_column: Hashable | None,
    id_column: Hashable | None,
    source_column: Hashable | None,
    id_names: tuple[Hashable, ...] = (),
) -> tuple[Hashable, Hashable, Hashable]:
    """The columns of each record's cluster, id and file. The files call their ids ``id_names``."""
    found = {
        "cluster_column": cluster_column or cluster_column_of(frame),
        "id_column": id_column or first_named(frame, [*filter(None, id_names), "unique_id", "id"]),
        "source_column": source_column or first_named(frame, _SOURCES),
    }
    for option, name in found.items():
        if name is None:
            raise ValueError(
                "clusters are read from three columns: each record's cluster, id and file. "
                f"Give {option}=, one of {checks.examples(frame.columns, 40)}"
            )
        checks.column(frame, name, "the clusters")
    for flag in possible_flags(frame)[0]:
        if not_accepted(frame[flag]).any():
            raise ValueError(
                f"by column {flag!r}, some of the clusters are no matches; delete those rows, or "
                "else that column"
            )
    return found["cluster_column"], found["id_column"], found["source_column"]


def pairs_in_clusters(
    cluster: pd.Series, ids: pd.Series, source: pd.Series, a_name: str | None
) -> pd.DataFrame:
    """Every pair of a record of file a and one of file b that share a cluster."""
    [from_a] = _from_a("the clusters", a_name, source)
    number, distinct = pd.factorize(cluster)
    records = pd.DataFrame({"cluster": number, "id": ids.array})
    in_a, in_b = records[from_a & (number >= 0)], records[~from_a & (number >= 0)]
    size_a, size_b = (np.bincount(x.cluster, minlength=len(distinct)) for x in (in_a, in_b))
    checks.number_of_pairs(int(size_a @ size_b))
    pairs = in_a.merge(in_b, on="cluster", suffixes=("_a", "_b"))
    return pd.DataFrame({"a": pairs.id_a, "b": pairs.id_b})
