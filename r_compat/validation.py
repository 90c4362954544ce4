"""The comparisons of `linkcorr validate`, as tables."""

import inspect
import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

import linkcorr
from r_compat.cases import calls
from r_compat.judge import Finding, answer, judge
from r_compat.original import Original, python_name

_MOST_LISTED = 6


def compare_signatures(formals: dict[str, list[str]], library: Any = linkcorr) -> list[Finding]:
    """Names, order and defaults of the arguments, for every function that either side has."""
    findings = []
    for name in dict.fromkeys([*linkcorr.R_NAMES, *formals]):
        theirs = ", ".join(_as_in_python(formal) for formal in formals.get(name, ()))
        ours = _signature(library, name) if name in linkcorr.R_NAMES else "absent"
        if ours == theirs:
            findings.append(Finding(name, theirs, difference=0.0))
        else:
            findings.append(Finding(name, theirs, np.inf, cause=f"linkcorr has ({ours})"))
    return findings


def _as_in_python(formal: str) -> str:
    name, _, default = formal.partition("=")
    return f"{python_name(name)}={default}" if default else python_name(name)


def _signature(library: Any, name: str) -> str:
    parameters = inspect.signature(getattr(library, name)).parameters.values()
    return ", ".join(
        x.name if x.default is x.empty else f"{x.name}={json.dumps(x.default)}"
        for x in parameters
        if x.kind is not x.KEYWORD_ONLY
    )


def compare_values(
    original: Original, seed: int, n_random: int, library: Any = linkcorr
) -> list[Finding]:
    """Every function on every case."""
    return [judge(x, answer(x, library), answer(x, original)) for x in calls(seed, n_random)]


def verdict(findings: Sequence[Finding]) -> str:
    """One line. Raises a ValueError if any difference is not settled in linkcorr's favour."""
    if failed := [x for x in findings if not x.passes]:
        first = "; ".join(
            f"{x.function} on {x.source} ({x.cause or 'differs'})" for x in failed[:5]
        )
        raise ValueError(f"{len(failed)} differences are not settled in linkcorr's favour: {first}")
    agreeing = sum(x.agrees for x in findings)
    if agreeing == len(findings):
        return f"all {agreeing} agree"
    rest = len(findings) - agreeing
    return f"{agreeing} of {len(findings)} agree; in the other {rest} linkcorr is right"


def signature_table(findings: Iterable[Finding]) -> pd.DataFrame:
    """Each function's arguments, from R's ``formals``."""
    arguments = {x.function: f"`{x.source}`" for x in findings}
    return pd.Series(arguments).rename_axis("function").to_frame("arguments")


def by_function(findings: Iterable[Finding]) -> pd.DataFrame:
    """The largest relative differences of each function."""
    frame = pd.DataFrame([vars(x) | {"agrees": x.agrees} for x in findings])
    frame["close"] = frame.difference.where(frame.agrees)
    frame["invalid"] = np.isinf(frame.difference)
    frame["far"] = frame.difference.mask(frame.agrees | frame.invalid)
    return frame.groupby("function", sort=False).agg(
        **{
            "compared": ("agrees", "size"),
            "agree": ("agrees", "sum"),
            "largest difference among those": ("close", "max"),
            "among the others": ("far", "max"),
            "R has no valid answer": ("invalid", "sum"),
            "linkcorr's largest error by the referee": ("our_error", "max"),
        }
    )


def by_cause(findings: Iterable[Finding]) -> pd.DataFrame:
    """Where each of R's faults was met."""
    frame = pd.DataFrame(
        [vars(x) for x in findings if not x.agrees], columns=["function", "source", "cause"]
    )

    def listed(values: pd.Series) -> str:
        distinct = list(values.unique())
        if len(distinct) > _MOST_LISTED:
            distinct = [*distinct[:_MOST_LISTED], "..."]
        return "; ".join(distinct)

    return frame.groupby("cause").agg(
        calls=("source", "size"), functions=("function", listed), tables=("source", listed)
    )
