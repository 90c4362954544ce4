"""Other libraries' data frames."""

import pandas as pd

_CONVERTERS = ("as_pandas_dataframe", "to_pandas", "to_df")  # Splink; polars and Arrow; DuckDB


def as_pandas(name: str, frame: object) -> pd.DataFrame:
    """A pandas frame, from one of pandas, polars, Arrow, DuckDB or Splink."""
    if isinstance(frame, pd.DataFrame):
        return frame
    for method in _CONVERTERS:
        if hasattr(frame, method):
            try:
                converted = getattr(frame, method)()
            except ImportError as error:
                raise ValueError(f"{name} cannot be turned into a pandas frame: {error}") from None
            if isinstance(converted, pd.DataFrame):
                return converted
    raise ValueError(f"{name} must be a DataFrame, not {type(frame).__name__}")
