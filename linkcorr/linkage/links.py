"""`Links`: the pairs chosen for analysis, and the correction of a table of them."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.text import for_spreadsheet, printable
from linkcorr.linkage.crosstab import Missing, Variable, crosstab, left_out_note
from linkcorr.linkage.kappa import kappa
from linkcorr.linkage.selection import DESCRIPTIONS, Selection
from linkcorr.neighbours.error_rates import ErrorRates
from linkcorr.neighbours.mixture import Mixture
from linkcorr.results.correction import Correction
from linkcorr.tables.accuracy import Accuracy, effective
from linkcorr.tables.correction import Q, correct
from linkcorr.tables.model import ratio

if TYPE_CHECKING:
    from linkcorr.linkage.pairs import Pairs


@dataclass(frozen=True, eq=False, repr=False)
class Links:
    """The result of `Pairs.select`."""

    pairs: "Pairs"
    how: Selection
    _chosen: Array

    def __len__(self) -> int:
        return len(self._chosen)

    def __repr__(self) -> str:
        return f"<{len(self):,} links: {DESCRIPTIONS[self.how]}>"

    @property
    def index(self) -> pd.MultiIndex:
        """The ids of each link, in ``a`` and in ``b``."""
        p = self.pairs
        ids = [p.a.index[p.in_a[self._chosen]], p.b.index[p.in_b[self._chosen]]]
        return pd.MultiIndex.from_arrays(ids, names=["a", "b"])

    @property
    def q(self) -> float:
        """The share of these links that is correct, by the neighbour model."""
        return float(self._chances.mean())

    def audit_sample(self, size: int = 200, *, rng: Any = 0) -> pd.DataFrame:
        """A sheet for clerical review: a simple random sample of links, with both records' fields.

        Fill in its column ``correct``, and pass the tally as an `Audit`. Scores are left off, so
        as not to sway the reviewer, and text that a spreadsheet would run gets an apostrophe.
        """
        size, p = checks.whole("size", size, 1, len(self)), self.pairs
        sample = np.random.default_rng(rng).choice(self._chosen, size, replace=False)
        sheet = {}
        for name, file, records in (("a", p.a, p.in_a[sample]), ("b", p.b, p.in_b[sample])):
            sheet[name] = file.index[records].to_numpy()
            sheet |= {f"{name}_{field}": x.to_numpy() for field, x in file.iloc[records].items()}
        order = ["a", "b", *sorted(sheet.keys() - {"a", "b"}, key=lambda x: (x[2:], x))]
        return pd.DataFrame(sheet)[order].map(for_spreadsheet).assign(correct=pd.NA)

    def correct(
        self,
        rows: Hashable,
        cols: Hashable,
        *,
        q: Q | None = None,
        blocks: Hashable | None = None,
        missing: Missing = "category",
        adjust: bool = True,
        method: str = "adaptive",
        ordered: bool | None = None,
        rake: bool = False,
    ) -> Correction:
        """Tabulate a column of ``a`` against a column of ``b`` over the links, and correct that.

        Parameters
        ----------
        q
            A number or an `Audit`, or for blocks a mapping of these. By default it comes from the
            neighbour model, with its uncertainty.
        blocks
            A column of ``a``, or else of ``b``, within whose values the wrong links stay.
        missing
            "category" keeps missing values as a category; "drop" leaves those links out.
        adjust
            Allow for wrong links that stay in their category because a variable is tied to the
            linking keys.
        method, ordered, rake
            As in `linkcorr.correct`.
        """
        p, chosen = self.pairs, self._chosen
        y = Variable.of(checks.column(p.a, rows, "file a"), missing, ordered)
        z = Variable.of(checks.column(p.b, cols, "file b"), missing, ordered)
        pair_y, pair_z, pair_block = y.take(p.in_a), z.take(p.in_b), self._blocks(blocks)
        block = pair_block and pair_block.take(chosen)
        table, left_out = crosstab(pair_y.take(chosen), pair_z.take(chosen), block)

        codes = np.zeros(len(p), dtype=np.intp) if pair_block is None else pair_block.codes
        measured = np.fmax(kappa(pair_y.codes, p.in_b, codes), kappa(pair_z.codes, p.in_a, codes))
        tie = float(np.fmax(measured, 0)) * checks.flag("adjust", adjust)
        q = self._accuracy(block) if q is None else q
        linkage: dict[str, Any] = {"kappa": tie, "loose": "cols" if p.side == "a" else "rows"}
        if isinstance(q, Mapping | pd.Series):
            q = {k: replace(Accuracy.of(x, f"q of block {k!r}"), **linkage) for k, x in q.items()}
        else:
            q = replace(Accuracy.of(q), **linkage)
        result = correct(table, q, method=method, ordered=ordered, rake=rake)

        used = chosen[(pair_y.codes[chosen] >= 0) & (pair_z.codes[chosen] >= 0)]
        shares = {"a": _linked_share(y, p.in_a[used]), "b": _linked_share(z, p.in_b[used])}
        notes = [
            _kappa_note(float(measured), adjust, effective(result.q, tie)),
            f'The table describes the links chosen by "{self.how}": {DESCRIPTIONS[self.how]}.',
            _share_note("a", len(p.a), shares["a"], rows),
            _share_note("b", len(p.b), shares["b"], cols),
            *left_out_note(left_out),
        ]
        return replace(
            result,
            files=("a", "b"),
            kappa=tie,
            linked_share=pd.concat(shares, names=["file", "category"]),
            left_out=left_out,
        ).noting(notes)

    def _blocks(self, name: Hashable | None) -> Variable | None:
        """The block of each pair."""
        if name is None:
            return None
        p = self.pairs
        if name in p.b and name not in p.a:
            return Variable.of(checks.column(p.b, name, "file b")).take(p.in_b)
        return Variable.of(checks.column(p.a, name, "file a")).take(p.in_a)

    @cached_property
    def _fit(self) -> ErrorRates:
        if self.how in ("best", "one_to_one"):
            raise ValueError(
                f'links chosen by "{self.how}" need an audit or a stated q: scores chose among '
                "rivals, so these links are better than the neighbour model can tell. Review "
                "links.audit_sample(200), and give q=Audit(correct, checked) or --audit"
            )
        return self.pairs.estimate_errors()

    @cached_property
    def _chances(self) -> Array:
        """t_k / k for each link: the probability that it is correct."""
        k = self.pairs.counts.to_numpy()[self.pairs.sides[0][self._chosen]]
        return np.asarray(self._fit.match_probability(k) / k)

    def _accuracy(self, block: Variable | None) -> Q:
        """q from the neighbour model, as certain as an audit with the same variance would be."""
        k = self._fit.histogram.index.to_numpy(float)[1:]
        links_each = {"all": k, "single": k == 1}.get(self.how, np.ones_like(k))

        def share_correct(model: Mixture) -> Array:
            weights = model.pmf(k) * links_each
            return np.array([np.average(model.match_probability(k) / k, weights=weights)])

        variance = self._fit.variance(share_correct)[0]
        evidence = float(ratio(self.q * (1 - self.q), variance, len(self))) or len(self)
        source = f"from the neighbour model (standard error {variance**0.5:.2g})"
        overall = Accuracy(self.q, evidence, source=source, joint=True)
        if block is None:
            return overall
        sizes = np.bincount(block.codes, minlength=len(block.labels))
        by_block = ratio(np.bincount(block.codes, self._chances, len(sizes)), sizes, self.q)
        return {name: replace(overall, q=x) for name, x in zip(block.labels, by_block, strict=True)}


def _linked_share(variable: Variable, linked: Array) -> pd.DataFrame:
    size, codes = len(variable.labels), variable.codes
    records = np.bincount(codes[codes >= 0], minlength=size)
    in_table = np.bincount(codes[np.bincount(linked, minlength=len(codes)) > 0], minlength=size)
    columns = {"records": records, "linked": in_table, "share": ratio(in_table, records, np.nan)}
    return pd.DataFrame(columns, variable.labels.astype(object))


def _share_note(file: str, size: int, shares: pd.DataFrame, name: Hashable) -> str:
    linked, rising = shares.linked.sum(), shares.share.dropna().sort_values(kind="stable")
    shown = rising if len(rising) <= 10 else rising.iloc[[0, 1, 2, -3, -2, -1]]
    listed = [f"{printable(label)} {share:.0%}" for label, share in shown.items()]
    listed[3:3] = ["..."] * (len(shown) < len(rising))
    return (
        f"Linked: {linked:,} of the {size:,} records of file {file} ({linked / size:.1%}); "
        f"by {printable(name)}: {', '.join(listed)}."
    )


def _kappa_note(measured: float, adjust: bool, q: float) -> str:
    if np.isnan(measured):
        return (
            "kappa cannot be measured, since no two records share a candidate. The correction "
            "assumes that neither variable is tied to the linking keys."
        )
    use = f"so the table is corrected with q = {q:.4g}" if adjust else "and is ignored as requested"
    return f"kappa, the variables' tie to the linking keys, is {max(measured, 0):.2f}, {use}."
