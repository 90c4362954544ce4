"""What the statement of linkage quality says of an analysis of weighted rows."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from linkcorr.analysis.basis import FEW_VALUES
from linkcorr.analysis.diagnostics import linked_shares
from linkcorr.analysis.of_links import OfLinks
from linkcorr.analysis.rows import Rows
from linkcorr.analysis.scope import Recalled, Scope
from linkcorr.common.checks import Array
from linkcorr.common.ends import Ends, Side
from linkcorr.common.text import printable
from linkcorr.results.levels import label_text
from linkcorr.results.statement import CORRECTED, Account, analysed
from linkcorr.tables.account import MISSED_LINKS
from linkcorr.tables.crosstab import MISSING, Variable

_QUARTERS = pd.Index([*(f"{x} quarter" for x in ("lowest", "second", "third", "highest")), MISSING])

_METHOD = (
    f"{CORRECTED}, which weights each candidate pair by its probability of being a true match, "
    "with the variables of the analysis as further evidence.",
    "This assumes that the two records of a false pair are unrelated, except through the linking "
    "variables.",
)


def account_of(
    data: Rows,
    used: Array,
    level: float,
    inside: Array | None = None,
    by_file: Iterable[tuple[Side, Variable]] | None = None,
) -> Account:
    """Of the rows that are ``used``, among those ``inside`` some blocks or else among all.

    The selection is by the variables ``by_file``, or else by all the columns.
    """
    scope, prior = data.scope, data.prior
    sentences, precision = data.evaluation(level)
    linkage, of_links = list(sentences), isinstance(scope, OfLinks)
    if len(prior.links) and abs((assumed := 1 - prior.wrong.mean()) - precision) > 5e-4:
        linkage.append(f"For this analysis the precision was assumed to be {assumed:.1%} instead.")
    found = scope.linked(prior, data.fit.w)
    if not of_links:
        linkage.append(f"The candidate pairs held an estimated {found.sum():,.0f} true matches.")

    assumes = "True matches that are not among the candidate pairs were not recovered."
    if scope.reweights:
        assumes = MISSED_LINKS if of_links else scope.caveat
    variables = _variables(data) if by_file is None else by_file
    return Account(
        linkage,
        [*_METHOD, assumes],
        _stages(data, used, inside),
        *selection(data.pairs, found, variables, of_links=of_links, kept=scope.keep),
    )


def selection(
    pairs: Ends,
    counts: Array,
    variables: Iterable[tuple[Side, Variable]],
    *,
    of_links: bool,
    kept: Side | None = None,
) -> tuple[list[str], pd.DataFrame | None]:
    """The share of each file's records that the pairs reach: in words, and for each category.

    Each pair ``counts`` so far as it is a link, or else a true match.
    """
    has, about = ("a link", "") if of_links else ("a true match", "an estimated ")
    frames, ranges = {}, dict[Side, list[str]](a=[], b=[])
    for side, variable in variables:
        shares = linked_shares(pairs.ends[side], counts, variable)
        name = " and ".join(map(printable, variable.labels.names))
        frames[side, name] = shares.set_axis([label_text(label) for label in variable.labels])
        if shares["share"].count() > 1:
            least, most = shares["share"].min(), shares["share"].max()
            ranges[side].append(f"from {least:.1%} to {most:.1%} by {name}")

    sentences = []
    for side, end in pairs.ends.items():
        among = "" if of_links else " among the candidate pairs"
        share = end.matched(counts).sum() / end.size
        sentence = f"Of the records of file {side}, {about}{share:.1%} had {has}{among}"
        if side == kept:
            sentence += ", and the others were kept in the analysis too"
        elif own := ranges[side]:
            listed = " and ".join(filter(None, [", ".join(own[:-1]), own[-1]]))
            sentence += f"; this ranged {listed}"
        sentences.append(f"{sentence}.")
    if not frames:
        return sentences, None
    table = pd.concat(frames, names=["file", "variable", "category"])
    return sentences, table.rename(columns={"linked": f"with {has}"})


def _stages(data: Rows, used: Array, inside: Array | None) -> list[str]:
    """Of the corrected analysis, and of the uncorrected. Survey weights play no part."""
    scope = data.scope
    within = slice(None) if inside is None else inside
    where = "" if inside is None else " in the blocks of this table"
    total, kept = round(data.counts[within].sum()), round(data.counts[used].sum())
    usual_total, usual = data.observed[within].sum(), data.observed[used].sum()
    units = "links" if scope.keep is None else "links and records with no link"
    uncorrected = f"{usual_total:,.0f} {units}{where}, {analysed(usual_total - usual, usual)}."
    if isinstance(scope, OfLinks):
        return [f"Of the {uncorrected}"]
    return [
        f"The corrected analysis was of {_population(scope)}: of an estimated {total:,}{where}, "
        f"{analysed(total - kept, kept)}.",
        f"In the uncorrected analysis, of the {uncorrected}",
    ]


def _population(scope: Scope) -> str:
    if scope.whole is not None:
        return scope.describes
    others = "" if scope.keep is None else f" and the records of file {scope.keep} that have none"
    if not isinstance(scope, Recalled):
        return f"these true matches{others}"
    least, most = (f"{100 * x:.4g}%" for x in (scope.recall.min(), scope.recall.max()))
    share = least if least == most else f"from {least} to {most}, by group,"
    return f"all true matches{others}, taking {share} of the matches to be candidate pairs"


def _variables(data: Rows) -> list[tuple[Side, Variable]]:
    """The columns of each file. A measurement is in quarters, and a long list of codes left out."""
    variables: list[tuple[Side, Variable]] = []
    for column in data.columns.by_name.values():
        source, values = column.source, column.values
        if source == "pair":
            continue
        if values.nunique() <= FEW_VALUES:
            variables.append((source, Variable.of(values).in_use()))
        elif values.dtype.kind in "iufmM":
            known = values.notna().to_numpy()
            codes = np.full(len(values), _QUARTERS.get_loc(MISSING))
            codes[known] = np.ceil(4 * values[known].rank(pct=True).to_numpy(float)) - 1
            variables.append((source, Variable(codes, _QUARTERS.rename(values.name)).in_use()))
    return variables
