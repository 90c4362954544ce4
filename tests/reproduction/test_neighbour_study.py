import numpy as np
import pytest

import linkcorr as lc
from linkcorr.reproduction import neighbour_checks
from linkcorr.studies.registers import K, N, Scenario


def test_the_28_reproducible_cells_fall_in_their_bands():
    frame = neighbour_checks.beside_print(lc.run_neighbour_study())
    missed = {key[:2] for key in frame.index[~frame.reproduced]}
    assert frame.reproduced.sum() == 28
    assert missed == {("FNR", "fellegi_sunter"), ("PPV", "fellegi_sunter")}


def test_the_scenarios_as_printed_miss_the_first_column():
    frame = neighbour_checks.beside_print(lc.run_neighbour_study(scenarios=[1], reading="printed"))
    assert frame.ratio["FNR", "blakely_salmond", 1] > 4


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
