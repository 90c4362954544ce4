"""A small simulated data set to try linkcorr on."""

import numpy as np
import pandas as pd

from linkcorr.common.r_random import RStream

_SIZE = 3000
_DAYS = 15_000


def example_files() -> tuple[pd.DataFrame, pd.DataFrame]:
    """A survey with ``education`` and a register with ``income``, for the same 3,000 records.

    Both have a ``birth_date`` to link on, which is wrong in 8% of the register, and a ``region``.
    A record has the same id in both, so the true links are known.
    """
    rng = RStream(1)
    born, region = rng.sample(_DAYS, _SIZE, replace=True), rng.sample(2, _SIZE, replace=True) - 1
    recorded = np.where(rng.uniform(_SIZE) < 0.08, rng.sample(_DAYS, _SIZE, replace=True), born)
    schooling = rng.normal(_SIZE)
    earnings = 0.8 * schooling + 0.6 * rng.normal(_SIZE)

    def file(name: str, days: np.ndarray, variable: str, latent: np.ndarray) -> pd.DataFrame:
        columns = {
            "birth_date": np.datetime64("1960-01-01") + days,
            "region": np.array(["north", "south"])[region],
            variable: pd.cut(
                latent, [-np.inf, -0.6, 0.6, np.inf], labels=["low", "middle", "high"]
            ),
        }
        return pd.DataFrame(columns, pd.RangeIndex(1, _SIZE + 1, name=name))

    return file("id_a", born, "education", schooling), file("id_b", recorded, "income", earnings)
