from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import linkcorr as lc
from linkcorr.neighbours.estimators import fellegi_sunter_by_moments
from linkcorr.reproduction import neighbour_checks
from linkcorr.reproduction.neighbour_checks import Table2
from linkcorr.studies import neighbour_study
from linkcorr.studies.neighbour_study import NeighbourDesign
from linkcorr.studies.registers import K, N, Scenario


@pytest.fixture(scope="module")
def study():
    return lc.run_neighbour_study()


def test_all_36_cells_are_within_monte_carlo_error_or_a_factor(study):
    table = Table2(study)
    assert table.verdict == (
        "close: of 36 cells, 30 within Monte Carlo error, 6 within a factor of 1.5"
    )
    assert set(table.cells.sort_index().verdict["FPR", "fellegi_sunter"]) == {
        "within a factor of 1.5"
    }


def test_a_wrong_scenario_loses_the_verdict():
    table = Table2(lc.run_neighbour_study(scenarios=[1], reading="printed"))
    assert table.verdict.startswith("NOT reproduced")
    assert table.cells.ratio["FNR", "blakely_salmond", 1] > 4


def test_a_wrong_estimator_loses_the_verdict():
    usual_em = lc.run_neighbour_study(scenarios=[2], repetitions=200, G=1).usual_em()
    assert Table2(usual_em).cells.verdict["FNR"].item() == "not reproduced"


def test_the_monte_carlo_error_is_that_of_both_runs(study):
    cells = Table2(study).cells
    squares = (study.estimates[1, 2, 3] - Scenario.number(4).rates.ppv) ** 2
    cell = cells.loc["PPV", "neighbour", 4]
    assert cell.se == pytest.approx(squares.std(ddof=1) / np.sqrt(1000))
    assert cell.z == pytest.approx((squares.mean() - 1.61e-3) / (np.sqrt(2) * cell.se))

    # A run without end would leave the paper's own error, and so cannot drive z up for ever.
    longer = replace(
        study, design=NeighbourDesign(repetitions=50_000), estimates=np.tile(study.estimates, 50)
    )
    np.testing.assert_allclose(Table2(longer).cells.z, np.sqrt(2) * cells.z, rtol=0.02)


@pytest.mark.parametrize(
    ("ratio", "state"),
    [(1, "reproduced"), (1.45, "close"), (1 / 1.45, "close"), (1.55, "NOT"), (1 / 1.55, "NOT")],
)
def test_the_three_verdicts(study, monkeypatch, ratio, state):
    frame = study.to_frame().drop(columns="se")
    precise = (frame.measure == "FPR") & (frame.estimator == "fellegi_sunter")
    frame.loc[precise, "mse"] /= ratio
    monkeypatch.setattr(neighbour_checks, "printed", lambda name: frame)
    assert Table2(study).verdict.startswith(state)


def test_progress_comes_in_steps_that_add_up(monkeypatch):
    shares = []
    monkeypatch.setattr(
        neighbour_study, "run_all", lambda task, starts, *_: [task(0, shares.append)]
    )
    lc.run_neighbour_study(repetitions=30, scenarios=[4])
    assert sum(shares) == pytest.approx(1)
    assert max(shares) < 0.5


def test_moments_return_the_model_that_gave_them():
    m, u = np.array([[0.9], [0.8]]), np.array([[0.5], [0.1]])
    rates = fellegi_sunter_by_moments((m + 9 * u) / 10, u, 10)
    assert np.ravel(rates) == pytest.approx([0.28, 0.05, 0.72 / (0.72 + 0.45)])
    assert fellegi_sunter_by_moments(u + 0.2, u, 10).fnr == 0  # m is kept within [0, 1]


def test_agreement_rates_are_those_of_all_pairs():
    registers = Scenario.number(1).draw(1, np.random.default_rng(0))
    a, b = ((records[0] >> np.arange(K)[:, None]) & 1 for records in (registers.a, registers.b))
    across = (a[:, :, None] == b[:, None]).mean(axis=(1, 2))
    different = ~np.eye(N, dtype=bool)
    within = [(x[:, :, None] == x[:, None])[:, different].mean(axis=1) for x in (a, b)]
    np.testing.assert_allclose(registers.agreement_across[:, 0], across)
    np.testing.assert_allclose(registers.agreement_within[:, 0], np.mean(within, axis=0))


def test_a_scenario_does_not_depend_on_the_others(study):
    alone = lc.run_neighbour_study(scenarios=[1], G=1).to_frame().query("estimator != 'neighbour'")
    among = study.to_frame().query("estimator != 'neighbour' and scenario == 1")
    pd.testing.assert_frame_equal(alone.reset_index(drop=True), among.reset_index(drop=True))


@pytest.mark.parametrize("t", [1, 4])
def test_simulated_registers_have_the_expected_rates(t):
    scenario = Scenario.number(t)
    realised = scenario.draw(4000, np.random.default_rng(0)).realised
    assert np.mean(realised, axis=1)[:2] == pytest.approx(scenario.rates[:2], rel=0.03)


def test_counts_and_patterns_are_those_of_all_pairs():
    registers = Scenario.number(2).draw(1, np.random.default_rng(0))
    agree = ~(registers.a[0][:, None] ^ registers.b[0]) & (2**K - 1)
    np.testing.assert_array_equal(registers.patterns[0], np.bincount(agree.ravel(), minlength=2**K))
    np.testing.assert_array_equal(registers.counts[0], (agree == 2**K - 1).sum(axis=1))


def test_table_1():
    table = neighbour_checks.table_1(N).to_numpy().tolist()
    assert table == [["1", "0", "full"], ["0 or 1", "2 or 3", "partial"], ["0", "128", "full"]]
