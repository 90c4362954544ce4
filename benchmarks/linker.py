"""Two files linked by Splink, which learns its weights without sight of the truth."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import splink
from splink.comparison_library import ExactMatch
from splink.internals.comparison_creator import ComparisonCreator

Block = Sequence[str]


def exact(field: str) -> ComparisonCreator:
    """Agreement on a field, which counts for more where the value is rare."""
    return ExactMatch(field).configure(term_frequency_adjustments=True)


def predictions(
    a: pd.DataFrame,
    b: pd.DataFrame,
    comparisons: Mapping[str, Any],
    *,
    blocks: Sequence[Block],
    training: Sequence[Block],
    prior: float,
    random_pairs: float,
    **em_options: bool,
) -> pd.DataFrame:
    """Splink's scored pairs, with the files' indexes in the columns a and b.

    Splink is given only the fields that ``comparisons`` names. A candidate agrees on all the
    fields of one of the ``blocks``. The u probabilities come from ``random_pairs`` pairs, and
    the m probabilities from EM within each block of ``training``. ``prior`` is the chance that
    a random pair is a match, and ``em_options`` go to Splink's EM.
    """
    database = splink.DuckDBAPI()
    tables = [
        database.register(
            file[list(comparisons)].rename_axis("unique_id").reset_index(),
            dataset_display_name=name,
        )
        for name, file in (("a", a), ("b", b))
    ]
    settings = splink.SettingsCreator(
        link_type="link_only",
        comparisons=list(comparisons.values()),
        blocking_rules_to_generate_predictions=[splink.block_on(*block) for block in blocks],
        probability_two_random_records_match=prior,
    )
    linker = splink.Linker(tables, settings, log_level=None)
    linker.training.estimate_u_using_random_sampling(max_pairs=random_pairs, seed=0)
    for block in training:
        linker.training.estimate_parameters_using_expectation_maximisation(
            splink.block_on(*block), **em_options
        )
    found = linker.inference.predict().as_pandas_dataframe()
    return found.rename(columns={"unique_id_l": "a", "unique_id_r": "b"})
