"""An estimate as plain figures, which R can keep without Python. They hold no record."""

import numpy as np
import pandas as pd

from linkcorr.common import limits
from linkcorr.results.coefficients import Coefficients
from linkcorr.results.correction import Correction
from linkcorr.results.estimate import Estimate
from r_compat.bridge.columns import Packed, pack_frame

_FIGURES = ["observed", "estimate", "se", "low", "high"]
_KEPT_LEVELS = (0.9, 0.95, 0.99)


def pack_estimate(result: Estimate) -> Packed:
    """With the limits at the usual levels, and the covariance unless it outgrows any model's."""
    frame = result.to_frame()
    if "observed" not in frame:
        frame = frame.assign(observed=result.observed_values).rename_axis(
            result.rows.name or "term"
        )
        frame = frame.reset_index()
    labels = frame.drop(columns=[*_FIGURES, "log_se"], errors="ignore")
    if result.cols is not None:
        labels = labels.rename(columns=_names_of_sides(result, result.cols))
    is_model = isinstance(result, Coefficients)
    for name, values in labels.items():
        if not is_model and not (name == "time" and values.dtype.kind == "f"):
            labels[name] = _in_order_of_appearance(values)
    is_small = len(frame) <= limits.TERMS
    return {
        ".kind": "estimate",
        "summary": str(result.summary()),
        "labels": pack_frame(labels),
        "figures": pack_frame(frame[_FIGURES]),
        "limits": {str(x): pack_frame(limits_of(result, x)) for x in _KEPT_LEVELS},
        "covariance": pack_frame(covariance_of(result)) if is_small else None,
        "p_value": result.pvalues.tolist() if isinstance(result, Coefficients) else None,
        "is_correction": isinstance(result, Correction),
        "has_statement": hasattr(result, "statement"),
        "python": result,
    }


def limits_of(result: Estimate, level: float) -> pd.DataFrame:
    """The columns low and high."""
    return pd.DataFrame({name: np.ravel(x) for name, x in result.conf_int(level)._asdict().items()})


def covariance_of(result: Estimate) -> pd.DataFrame:
    """The matrix, as one column."""
    return pd.DataFrame({"value": np.ravel(result.covariance())})


def _names_of_sides(result: Estimate, cols: pd.Index) -> dict[str, object]:
    """R names the labels of a table by their variables."""
    taken = [*_FIGURES, "row", "col", None]
    return {
        side: own.name
        for side, own, other in (("row", result.rows, cols), ("col", cols, result.rows))
        if own.name not in [*taken, *other.names]
    }


def _in_order_of_appearance(values: pd.Series) -> pd.Categorical:
    codes, labels = pd.factorize(values.astype(object))
    return pd.Categorical.from_codes(codes, [_as_r_prints(x) for x in labels])


def _as_r_prints(label: object) -> str:
    if isinstance(label, bool | np.bool_):
        return str(label).upper()
    if isinstance(label, pd.Timestamp):
        return str(label).removesuffix(" 00:00:00")
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)
