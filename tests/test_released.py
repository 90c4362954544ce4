"""A program that follows the docs of version 0.1 keeps working.

The names, the programs and the figures are from its README, docs/interface.md, docs/command-line.md
and docs/coming-from-r.md.
"""

import inspect
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linkcorr as lc
import r_compat
from linkcorr.cli import parser
from linkcorr.reproduction.catalogue import NOTEBOOKS

TABLE = pd.DataFrame([[300, 100], [150, 450]], ["men", "women"], ["manual", "office"])

SIGNATURES = {
    "correct": "table q | method ordered rake",
    "Audit": "correct checked",
    "estimate_errors": "counts | histogram other_size G common_p",
    "Pairs": "pairs a b | score side",
    "example_files": "",
    "run_study": "| n_sim q exact formulas",
    "run_neighbour_study": "",
    "blakely_salmond": "histogram",
    "neighbour_model": "histogram G",
    "fellegi_sunter": "patterns",
    "lambdaExact": "n q",
    "drawPerm": "K n | rng",
    "drawC": "lambda_ n | rng",
    "var_fun": "n q freq R S",
    "v_prag_fun": "n q",
    "u_prag_fun": "n q",
    "v_opt_fun": "n q freq R S",
    "u_opt_fun": "n q freq R S",
    "reg_est1": "n q Yg v Zstar",
    "reg_est2": "n q Yg mu Zstar",
    "reg_est_opt1": "n q n_cat1 n_cat2 Yg v Zstar",
    "reg_est_opt2": "n q n_cat1 n_cat2 Yg mu Zstar",
    "plus_fun": "n r s t_star",
    "minus_fun": "n r s t_star",
    "equal_fun": "n r s t_star",
    "rev_probabilities_fun": "n lambda_ freq R S range",
    "multiply_P_prob": "n t_obs r s P t_star prior",
    "prior_fun": "n r s t",
    "alt_prior_fun": "U t_obs t",
    "expected_values_fun": "n_cat1 n_cat2 probabilities",
}
"""The first parameters in their order, and after the bar those that are given by name."""

STUDY = "n n_tab n_cat1 n_cat2 seed n_sim q replicate_seeds window"
NOTEBOOK_PARAMETERS = {
    "thesis_examples": "n n_tab n_cat1 n_cat2 seed",
    "thesis_study": STUDY,
    "neighbour_model": "repetitions seed scenarios G",
    "adaptive": STUDY,
    "tutorial": "key seed",
    "validation": "seed n_random n_sim q",
}
FLAGS = {
    "correct": "q rows cols audit count block q-column a b a-name threshold pair-ids a-id b-id "
    "ordered row-order col-order encoding separator missing no-totals exact-labels sheet out "
    "out-blocks plot",
    "errors": "a b other-size histogram out plot",
    "reproduce": "out",
    "validate": "r-repo",
}


@pytest.fixture(scope="module")
def example():
    a, b = lc.example_files()
    return a.reset_index().merge(b.reset_index(), on="birth_date")[["id_a", "id_b"]], a, b


def test_every_name_is_still_there(example):
    links = lc.Pairs(*example).select("all")
    of_a_table = (
        "table observed se conf_int to_frame summary plot clipped remarks blocks uncorrected n q"
    )
    attributes = [
        (lc.correct(TABLE, 0.9), of_a_table),
        (links, "correct audit_sample"),
        (
            links.correct("education", "income"),
            f"{of_a_table} kappa adjusted_q linked_share left_out",
        ),
        (
            lc.estimate_errors(histogram=[475, 3968, 532, 25]),
            "fnr fpr ppv conf_int to_frame summary plot G classes bic histogram match_probability "
            "false_link_probability",
        ),
        (lc.run_study(n_sim=2, q=[0.9]), "to_frame cell_frame rmse"),
        (lc.RStream(1), "uniform normal poisson sample"),
        (r_compat, "load"),
    ]
    for owner, names in attributes:
        assert [name for name in names.split() if not hasattr(owner, name)] == []

    signatures = {getattr(lc, name): signature for name, signature in SIGNATURES.items()}
    signatures[lc.Pairs.from_splink] = "predictions a b | a_name threshold"
    signatures[links.correct] = "rows cols | q method ordered rake blocks missing adjust"
    for function, signature in signatures.items():
        in_order, _, by_name = (part.split() for part in signature.partition("|"))
        inspect.signature(function).bind_partial(*in_order, **dict.fromkeys(by_name))
        assert list(inspect.signature(function).parameters)[: len(in_order)] == in_order

    for name, parameters in NOTEBOOK_PARAMETERS.items():
        assert set(parameters.split()) <= NOTEBOOKS[name].saved_parameters().keys()

    commands = parser()._subparsers._group_actions[0].choices
    for name, flags in FLAGS.items():
        assert {f"--{x}" for x in flags.split()} <= commands[name]._option_string_actions.keys()


def test_the_readme(example):
    result = lc.Pairs(*example).select("all").correct("education", "income")
    assert round(result.q, 2) == 0.81
    as_released = np.array([[638, 280, 11], [292, 980, 279], [10, 264, 634]])
    low, high = result.conf_int()
    assert ((low <= as_released) & (high >= as_released)).all(axis=None)
    assert result.table.to_numpy().sum() == pytest.approx(len(example[0]))
    assert isinstance(result.summary(), str)


def test_a_table():
    frame = lc.correct(TABLE, q=lc.Audit(correct=186, checked=200)).to_frame().round()
    assert list(frame) == ["row", "col", "observed", "estimate", "se", "low", "high"]
    assert frame.iloc[0].tolist() == ["men", "manual", 300, 309, 5, 301, 318]
    result = lc.correct({"north": TABLE, "south": TABLE // 2}, q={"north": 0.95, "south": 0.8})
    assert (result.n, result.blocks["south"].q) == (1500, 0.8)


def test_error_rates():
    limits = lc.estimate_errors(histogram=[475, 3968, 532, 25]).conf_int().loc[["fnr", "ppv"]]
    assert limits[["low", "high"]].round(3).to_numpy().tolist() == [[0.099, 0.118], [0.86, 0.885]]


def test_links_in_blocks(example):
    result = lc.Pairs(*example).select("single").correct("education", "income", blocks="region")
    shares = result.linked_share.loc["a"].round(2)
    assert shares.loc["low", ["records", "linked", "share"]].tolist() == [829, 619, 0.75]
    assert list(result.blocks) == ["north", "south"]


@pytest.mark.parametrize("how", ["all", "single", "random", "best", "one_to_one"])
def test_each_selection_with_an_audit(example, how):
    ids, a, b = example
    noise = np.random.default_rng(0).normal(size=len(ids))
    scores = pd.Series(noise + (ids.id_a == ids.id_b).to_numpy(), pd.MultiIndex.from_frame(ids))
    links = lc.Pairs(scores, a, b).select(how, rng=0)
    sheet = links.audit_sample(200)
    audit = lc.Audit((sheet["a"] == sheet["b"]).sum(), len(sheet))
    result = links.correct("education", "income", q=audit, missing="drop", adjust=False)
    assert result.table.loc["high", "high"] > result.observed.loc["high", "high"]


def test_the_studies_and_rs_functions():
    study = lc.run_study(n_sim=5, q=[0.9, 0.5])
    assert (study.to_frame().shape, study.rmse.shape) == ((160, 6), (2, 21, 2, 10, 5, 5))
    assert round(lc.var_fun(n=300, q=0.8, freq=59, R=109, S=128), 4) == 6.3632
    assert lc.drawC(lc.lambdaExact(300, 0.8), 300, rng=1).shape == (300, 300)


@pytest.mark.parametrize(
    "line",
    [
        "correct table.csv --q 0.9",
        "correct links.csv --rows education --cols income --audit 186/200",
        "correct cells.csv --rows education --cols income --audit 186/200 --count n",
        "correct links.csv --rows education --cols income --block region --q-column q",
        "correct pairs.csv --a survey.csv --b register.csv --rows education --cols income",
        "correct splink.csv --a survey.csv --b register.csv --rows education --cols income "
        "--a-name survey --threshold 0.02",
        "errors pairs.csv --a survey.csv --b register.csv",
        "errors histogram.csv --other-size 20000",
        "errors --histogram 475 3968 532 25",
    ],
)
def test_the_command_line(command, example, line):
    write_files(*example)
    status, _, errors = command(f"{line} --out out.csv")
    assert (status, errors) == (0, "")
    labels = ["row", "col", "observed"] if line.startswith("correct") else ["rate"]
    assert list(pd.read_csv("out.csv")) == [*labels, "estimate", "se", "low", "high"]


def write_files(ids, a, b):
    TABLE.to_csv("table.csv")
    a.rename_axis("id").to_csv("survey.csv")
    b.rename_axis("id").to_csv("register.csv")
    ids.to_csv("pairs.csv", index=False)
    links = a.merge(b.drop(columns="region"), on="birth_date").assign(q=0.8)
    links.to_csv("links.csv", index=False)
    links.value_counts(["education", "income"]).rename("n").to_csv("cells.csv")
    splink = {
        "match_probability": 0.8,
        "source_dataset_l": "register",
        "source_dataset_r": "survey",
        "unique_id_l": ids.id_b,
        "unique_id_r": ids.id_a,
    }
    pd.DataFrame(splink).to_csv("splink.csv", index=False)
    Path("histogram.csv").write_text("neighbours,records\n0,475\n1,3968\n2,532\n3,25\n")


def test_a_copy_of_the_study_notebook_can_tell_an_experiment():
    from linkcorr.reproduction.study_checks import is_published

    assert not is_published(lc.run_study(n=30, n_tab=1, n_sim=2, q=[0.9], methods=["Q"]))
