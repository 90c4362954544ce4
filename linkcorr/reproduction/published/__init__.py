"""The printed numbers. README.md in this folder credits each file."""

from pathlib import Path

import pandas as pd


def printed(name: str) -> pd.DataFrame:
    """The numbers of one file."""
    return pd.read_csv(Path(__file__).with_name(f"{name}.csv"), dtype={"table": str})
