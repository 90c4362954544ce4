"""The methods of a study: linkcorr's estimators by name, and a user's own functions."""

from collections.abc import Mapping, Sequence

from linkcorr.common import checks
from linkcorr.tables.estimators import ESTIMATORS, THESIS_METHODS, Estimator, thesis_estimators
from linkcorr.tables.own_estimator import Function, own_estimator

Method = str | Function | Estimator
"""The name of an estimator, or a function of the observed table and q that returns a table."""

Methods = Mapping[str, Method] | Sequence[Method]

BASELINE = "naive"
"""Every study runs this method first, because its measures are relative to it."""


def checked_methods(methods: Methods | None, *, exact: bool) -> dict[str, Method]:
    """Each method under its label, with the baseline first. None stands for the thesis's 21."""
    if methods is None:
        methods = THESIS_METHODS
    if isinstance(methods, Mapping):
        labelled = dict(methods)
    else:
        listed = checks.several("methods", methods)
        labelled = {getattr(method, "__name__", str(method)): method for method in listed}
        if len(labelled) < len(listed):
            raise ValueError("methods has two of one name; label them, as in {'a': f, 'b': g}")
    if not labelled:
        raise ValueError("methods is empty; give at least one")
    for method in labelled.values():
        if not callable(method):
            checks.choice("methods must be functions or names, and a name", str(method), ESTIMATORS)
    if labelled.get(BASELINE, BASELINE) != BASELINE:
        raise ValueError(f"methods cannot relabel {BASELINE!r}, which is the observed table")
    if exact:
        for label, estimator in estimators_of(labelled).items():
            if estimator.needs == "tables":
                raise ValueError(
                    f"exact=True knows the distribution of single cells only, and method {label!r} "
                    "needs whole tables; leave out one or the other"
                )
    return {BASELINE: BASELINE, **labelled}


def estimators_of(
    methods: Mapping[str, Method], *, window: int | None = None, published: bool = False
) -> dict[str, Estimator]:
    """The estimator of each method, those of the thesis with this window and these formulas."""
    by_name = ESTIMATORS | thesis_estimators(window=window, published=published)

    def estimator(label: str, method: Method) -> Estimator:
        if isinstance(method, str):
            return by_name[method]
        return method if isinstance(method, Estimator) else own_estimator(label, method)

    return {label: estimator(label, method) for label, method in methods.items()}
