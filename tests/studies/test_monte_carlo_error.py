"""A study's standard errors say how far its figures move with other seeds."""

import numpy as np
import pandas as pd
import pytest

import linkcorr as lc
from linkcorr.studies.design import BATCHES
from linkcorr.studies.measures import MEASURES

TABLE = np.array([[30, 10, 5], [15, 45, 20]])
SEEDS = 60


@pytest.mark.parametrize(
    "design",
    [
        {"tables": {"mine": TABLE}, "n_sim": 50},
        {"n": 100, "n_cat1": 3, "n_cat2": 3, "n_sim": 50},
    ],
    ids=["own table", "drawn tables"],
)
def test_the_standard_error_is_the_spread_over_seeds(design):
    runs = pd.concat(
        lc.run_study(q=0.7, methods=["Q"], seed=i, replicate_seeds=[-i], **design).by_method()
        for i in range(1, SEEDS + 1)
    )
    for _, kind in runs.groupby("attributes"):
        for measure in MEASURES:
            stated = np.sqrt((kind[f"{measure}_se"] ** 2).mean())
            # The log of a standard deviation over n runs has the standard error 1 / sqrt(2 n).
            assert abs(np.log(stated / kind[measure].std())) < 4 / np.sqrt(2 * SEEDS)


def test_it_is_the_standard_error_of_the_means_of_batches():
    seen = []

    def flat(table, q):
        seen.append(table)
        return np.full(table.shape, 20.25)

    study = lc.run_study(tables={"t": TABLE}, q=0.4, methods=[flat], n_sim=60 * BATCHES)
    closer = np.abs(np.array(seen) - TABLE) < np.abs(20.25 - TABLE)
    batches = pd.Series(100 * closer.reshape(BATCHES, -1).mean(axis=1))
    assert study.by_method().percent_naive_better_se[0] == pytest.approx(batches.sem())


def test_a_function_has_the_errors_of_the_estimator_that_it_rewrites():
    methods = {"Q": "Q", "mine": lambda table, q: lc.correct(table, q, method="Q").table}
    frame = lc.run_study(n_tab=2, q=0.8, n_sim=25, methods=methods).by_method().set_index("method")
    errors = frame.filter(like="_se")
    np.testing.assert_allclose(errors.loc["mine"], errors.loc["Q"])


def test_the_summary_says_what_the_errors_cover():
    options = {"q": 0.8, "methods": ["Q"], "n_sim": 20}
    own = {"tables": {"t": TABLE}, **options}
    assert "from drawing the linkages and the true tables." in lc.run_study(**options).summary()
    assert "from drawing the true tables." in lc.run_study(**options, exact=True).summary()
    assert "from drawing the linkages." in lc.run_study(**own).summary()
    assert "raise n_tab" in lc.run_study(**options, n_tab=1).summary()
    exact = lc.run_study(**own, exact=True)
    assert "(" not in exact.summary()
    assert (exact.by_method().filter(like="_se") == 0).all(axis=None)


def test_one_replicate_gives_no_standard_error():
    frame = lc.run_study(q=0.8, methods=["Q"], n_sim=1).by_method()
    assert frame.filter(like="_se").isna().all(axis=None)
