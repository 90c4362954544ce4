"""R's vectors and data frames as pandas has them, and back.

They cross as bytes, since reticulate's own conversions lose missing values, and in its older
versions do not work with NumPy 2. ``R/columns.R`` is the other end.
"""

from typing import Any

import numpy as np
import pandas as pd

Packed = dict[str, Any]

_NA_INT, _NA_INT64 = np.iinfo(np.int32).min, np.iinfo(np.int64).min
_DAY = 86_400
_EXACT_IN_A_DOUBLE = 2**53


def unpack_column(column: Packed) -> pd.Series:
    """Whole numbers and logicals take pandas' nullable types only where some are missing."""
    kind, data = column["type"], column["data"]
    if kind in ("double", "Date", "POSIXct"):
        numbers = np.frombuffer(data, float).copy()
        numbers[np.isnan(numbers)] = np.nan  # NA is a signalling NaN
        if kind == "double":
            return pd.Series(numbers)
        if kind == "Date":
            return _moments(np.floor(numbers) * _DAY, "s")
        return _moments(numbers * 1e6, "us").dt.tz_localize("UTC").dt.tz_convert(column["zone"])

    whole = np.frombuffer(data, np.int64 if kind == "integer64" else np.int32)
    missing = np.equal(whole, _NA_INT64 if kind == "integer64" else _NA_INT)
    if kind in ("character", "factor", "ordered"):
        labels, codes = column["levels"].decode().split("\0")[:-1], np.where(missing, 0, whole) - 1
        if kind == "character":
            return pd.Series(np.array([*labels, None], object)[codes])
        return pd.Series(pd.Categorical.from_codes(codes, labels, ordered=kind == "ordered"))
    values = pd.Series(whole.astype(bool if kind == "logical" else np.int64))
    return values.convert_dtypes().mask(missing) if missing.any() else values


def _moments(since_1970: np.ndarray, unit: str) -> pd.Series:
    known = np.isfinite(since_1970)
    ticks = np.full(len(known), _NA_INT64)
    ticks[known] = since_1970[known].round()
    return pd.Series(ticks.view(f"datetime64[{unit}]"))


def pack_column(values: pd.Series) -> Packed:
    """A moment with no time zone is a Date, and whatever R has no type for is text."""
    if values.dtype == object and pd.api.types.infer_dtype(values) != "string":
        values = values.convert_dtypes() if values.notna().any() else values.astype("boolean")
    kind = values.dtype.kind
    if isinstance(values.dtype, pd.CategoricalDtype):
        name = "ordered" if values.cat.ordered else "factor"
        return _labelled(name, values.cat.codes.to_numpy(), values.cat.categories)
    if kind == "M":
        zone = values.dt.tz
        moments = (values if zone is None else values.dt.tz_convert(None)).to_numpy()
        seconds = (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        if zone is None:
            return _packed("Date", seconds / _DAY)
        return _packed("POSIXct", seconds) | {"zone": str(zone)}
    if kind in "biuf":
        numbers = values.to_numpy(float, na_value=np.nan)
        largest = np.nanmax(np.abs(numbers), initial=0)
        if kind != "f" and largest < -_NA_INT:
            whole = np.nan_to_num(numbers, nan=_NA_INT).astype(np.int32)
            return _packed("logical" if kind == "b" else "integer", whole)
        if kind == "f" or largest < _EXACT_IN_A_DOUBLE:
            return _packed("double", numbers)
    return _labelled("character", *pd.factorize(values))


def _packed(kind: str, values: np.ndarray) -> Packed:
    return {"type": kind, "size": len(values), "data": bytearray(values.tobytes())}


def _labelled(kind: str, codes: np.ndarray, labels: pd.Index) -> Packed:
    text = "".join([f"{label}\0" for label in labels.tolist()]).encode()
    from_one = np.where(codes < 0, _NA_INT, codes.astype(np.int32) + 1).astype(np.int32)
    return _packed(kind, from_one) | {"levels": bytearray(text), "n_levels": len(labels)}


def unpack_frame(frame: Packed) -> pd.DataFrame:
    """Its index counts the rows from 0."""
    columns = dict(enumerate(map(unpack_column, frame["columns"])))
    return pd.DataFrame(columns, pd.RangeIndex(frame["size"])).set_axis(frame["names"], axis=1)


def pack_frame(frame: pd.DataFrame) -> Packed:
    """Without its index."""
    return {
        ".kind": "frame",
        "size": len(frame),
        "names": [str(name) for name in frame.columns],
        "columns": [pack_column(values) for _, values in frame.items()],
    }
