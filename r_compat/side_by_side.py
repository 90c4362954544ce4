"""One call in R and in Python, entry by entry."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import linkcorr
from linkcorr.reproduction.examples import draw_examples
from linkcorr.results.display import Displayed, Summary, Table
from r_compat import referee
from r_compat.cases import Call, calls_on
from r_compat.judge import Answer, answer, judge
from r_compat.original import Original, load, python_name

_MOST_SHOWN = 6


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    """What `compare` found. ``table`` has `R`, `Python` and their `difference` for every entry."""

    call: str
    table: pd.DataFrame
    agrees: bool
    verdict: str

    @property
    def shown(self) -> pd.DataFrame:
        """The table as text. Of many entries, those that differ most, or else are the largest."""
        rows = self.table
        if len(rows) > _MOST_SHOWN:
            sizes = rows.abs().fillna(np.inf)
            rows = rows.loc[sizes.nlargest(_MOST_SHOWN, ["difference", "Python", "R"]).index]
        return rows.map("{:.15g}".format).assign(difference=rows.difference.map("{:.2g}".format))

    def summary(self) -> Summary:
        """The verdict and the values."""
        notes = [f"Verdict: {self.verdict}."]
        if len(self.table) > _MOST_SHOWN:
            notes.append(f"These differ most, of the {len(self.table):,} entries in .table.")
        return Summary.of(self.call, *notes, Table(self.shown.reset_index(), index=False))


def compare(
    name: str, /, *args: Any, r_repo: str | Path | Original | None = None, **kwargs: Any
) -> Comparison:
    """Call one of the 20 functions in R and in linkcorr, and say who is right where they differ.

    Parameters
    ----------
    name
        The function, as either language spells it.
    *args, **kwargs
        Its arguments, as linkcorr takes them. The two that draw need an integer ``rng``.
    r_repo
        Your clone of the thesis's code, as for `load`, or what `load` returned.

    Returns
    -------
    Comparison
        It displays R's values, Python's, Python's minus R's, and the verdict. Places in an array
        count from 0. The laws of ``rev_probabilities_fun`` go by prior, true count, row and column.

    Examples
    --------
    >>> compare("lambdaExact", 300, 0.8, r_repo="master_thesis").verdict    # doctest: +SKIP
    'they agree'
    """
    function = python_name(name)
    if function not in linkcorr.R_NAMES:
        raise ValueError(f"name must be one of {', '.join(linkcorr.R_NAMES)}, not {name!r}")
    bound = inspect.signature(getattr(linkcorr, function)).bind(*args, **kwargs)
    bound.apply_defaults()
    seed = bound.kwargs.get("rng")
    if "rng" in bound.kwargs and not isinstance(seed, int | np.integer):
        raise ValueError(f"{name} draws at random: give both sides one seed, such as rng=1")
    values = tuple(np.asarray(x, float) if np.ndim(x) else x for x in bound.args)
    original = r_repo if isinstance(r_repo, Original) else load(r_repo)

    tables, verdicts = {}, {}
    for prior in referee.PRIORS if function == "rev_probabilities_fun" else (None,):
        call = Call("", function, values, seed, prior)
        ours, theirs = answer(call, linkcorr), answer(call, original)
        tables[prior], verdicts[prior] = _entries(ours, theirs), _verdict(call, ours, theirs)
    table = tables[None] if None in tables else pd.concat(tables, names=["prior"])
    distinct = set(verdicts.values())
    by_prior = "; ".join(f"for {prior}, {verdict}" for prior, verdict in verdicts.items())
    shown = ", ".join(f"{key}={_brief(value)}" for key, value in bound.arguments.items())
    return Comparison(
        f"{function}({shown})",
        table,
        agrees=distinct == {"they agree"},
        verdict=distinct.pop() if len(distinct) == 1 else by_prior,
    )


def _entries(ours: Answer, theirs: Answer) -> pd.DataFrame:
    """A row for each place. A side that refuses has no values."""
    sides = {
        side: pd.Series(
            x.ravel(), [str(list(at)) for at in np.ndindex(x.shape)] if x.size > 1 else ["value"]
        )
        for side, x in (("R", theirs), ("Python", ours))
        if not isinstance(x, Exception)
    }
    table = pd.concat(sides, axis=1) if sides else pd.DataFrame(index=["value"])
    table = table.reindex(columns=["R", "Python"]).rename_axis("entry")
    return table.assign(difference=table.Python - table.R)


def _verdict(call: Call, ours: Answer, theirs: Answer) -> str:
    if isinstance(ours, Exception):
        return f"{'R stops, and ' * isinstance(theirs, Exception)}linkcorr refuses: {ours}"
    finding = judge(call, ours, theirs)
    if finding.agrees:
        return "they agree"
    if finding.passes:
        return f"they differ, and linkcorr is right ({finding.cause})"
    return "they differ, and linkcorr is NOT shown to be right"


def _brief(value: Any) -> str:
    if np.ndim(value):
        return f"[{' x '.join(map(str, np.shape(value)))}]"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def each_function(original: Original) -> Iterator[Comparison]:
    """The 20 functions on Table 5 of the thesis; the two that draw, on six records."""
    calls = {x.function: x for x in calls_on("Table 5", draw_examples().observed[0.8][0], 0.8)}
    small = {"drawPerm": (4, 6), "drawC": (4.0, 6)}
    for name in linkcorr.R_NAMES:
        if name in small:
            yield compare(name, *small[name], rng=1, r_repo=original)
        else:
            yield compare(name, *calls[name].args, r_repo=original)
