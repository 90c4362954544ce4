"""Every figure can be read, at ordinary and at awkward parameters."""

from dataclasses import replace
from functools import cache
from io import BytesIO
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.text import Text

import linkcorr as lc
from linkcorr.common import plot_style
from linkcorr.common.plot_text import extent, short_labels, wrapped
from linkcorr.reproduction.neighbour_checks import plot_table_2
from linkcorr.reproduction.sweep_figure import plot_sweep
from linkcorr.reproduction.sweep_grid import Grid
from linkcorr.reproduction.thesis_figures import plot_study

SQUARE = np.array([[90, 30], [45, 135]])
CLOSE_Q = [0.5, 0.95, 0.98, 0.99]
LONG = "Highest level of education completed, as the survey of the labour force records it"
JOBS = [
    f"Employed for more than thirty hours a week in the {sector} sector, {contract}"
    for sector in ("private", "public", "voluntary")
    for contract in ("on a permanent contract", "on a temporary contract")
]


def table(rows, cols, scale=1):
    counts = np.random.default_rng(0).poisson(20 + 200 * np.eye(len(rows), len(cols)))
    return lc.correct(pd.DataFrame(scale * counts, rows, cols), 0.9)


def long_labels():
    return table(pd.Index(JOBS, name=LONG), pd.Index(JOBS[::-1], name=f"{LONG} too"))


@cache
def matches():
    rng, size = np.random.default_rng(0), 3000
    key, job = rng.integers(3 * size, size=size), rng.integers(len(JOBS), size=size)
    a = pd.DataFrame({"key": key, LONG: np.take(JOBS, job), "town": rng.integers(14, size=size)})
    a = a.assign(x=rng.normal(size=size), cents=rng.normal(0, 1e5, size))
    b = pd.DataFrame({"key": key, "time": rng.exponential(1 + job), "ill": rng.random(size) < 0.7})
    a, b = a.rename_axis("a"), b.assign(cost=1e7 * (job + b.time)).rename_axis("b")
    ids = a.reset_index().merge(b.reset_index(), on="key")[["a", "b"]]
    return lc.Pairs(ids, a, b).calibrate()


@cache
def linked():
    return matches().link([LONG, "town", "x", "cents"], ["time", "ill", "cost"])


def study(**options):
    return lc.run_study(**{"n_tab": 2, "n_sim": 10, "methods": ["Q", "E3"], **options})


def sweep(swept, name="thesis_study", **fixed):
    grid = Grid.of(name, swept, fixed)
    runs = [grid.study.run(**grid.parameters(i)).assign(design=i) for i in grid.points]
    return plot_sweep(grid, pd.concat(runs))


def small_axes():
    return plt.subplots(figsize=(4.5, 3), layout="constrained")[1]


QUICK = {"n_sim": 3, "n_tab": 1, "methods": ["Q", "Qinv"]}
FIGURES = {
    "table": lambda: table([*"abc"], ["low", "middle", "high"]).plot(),
    "table, long labels": lambda: long_labels().plot(),
    "table, many categories": lambda: table(range(60), [f"region {i}" for i in range(40)]).plot(),
    "table, large counts": lambda: table(range(10), range(10), scale=10**5).plot(),
    "table, three ways": lambda: table(
        pd.MultiIndex.from_product([JOBS[:2], ["men", "women"]]), ["yes", "no"]
    ).plot(),
    "table, own axes": lambda: table([*"abcde"], [*"vwxyz"]).plot(ax=small_axes()),
    "sensitivity": lambda: lc.correct(SQUARE, 0.9).sensitivity(0, 0, threshold=100).plot(),
    "sensitivity, long title": lambda: long_labels().sensitivity(*JOBS[:2], rates=[0, 1e-4]).plot(),
    "matches": lambda: matches().plot(),
    "neighbours": lambda: lc.estimate_errors(histogram=[475, 3968, 532, 25]).plot(),
    "coefficients, long terms": lambda: linked().regress(f"cost ~ `{LONG}` + x").plot(),
    "ratio near 1": lambda: linked().regress("ill ~ cents", family="binomial").plot(),
    "ratios": lambda: linked().cox(f"`{LONG}`", time="time", event="ill").plot(),
    "curves, long labels": lambda: linked().survival(time="time", event="ill", by=LONG).plot(),
    "curves, many": lambda: linked().survival(time="time", event="ill", by="town").plot(),
    "study, all methods": lambda: study(methods=None, q=CLOSE_Q).plot(),
    "study, near 1": lambda: study(q=[0.99, 0.999], methods=["Qinv"], exact=True).plot(),
    "study, no errors": lambda: study(q=1).plot(),
    "study, long names": lambda: study(
        n_tab=1, tables=dict.fromkeys(JOBS[:4], SQUARE), methods=dict.fromkeys(JOBS, "Q"), q=CLOSE_Q
    ).plot(),
    "study, own axes": lambda: study(q=CLOSE_Q).plot("total_relative_rmse", ax=small_axes()),
    "study, all on own axes": lambda: study(methods=None, q=[0.9, 0.5]).plot(
        ax=plt.subplots(layout="constrained")[1]
    ),
    "study, two own axes": lambda: study(
        n_tab=1, tables=dict.fromkeys(JOBS[:2], SQUARE), q=CLOSE_Q
    ).plot(ax=plt.subplots(1, 2, layout="constrained")[1]),
    "thesis, close q": lambda: plot_study(study(methods=None, q=CLOSE_Q), "E.12"),
    "thesis, one q": lambda: plot_study(study(methods=None, q=0.9999, n_tab=1), "E.13"),
    "thesis, wide": lambda: plot_study(study(methods=None, q=[0.9, 0.004]), "E.14"),
    "neighbour study": lambda: plot_table_2(
        lc.run_neighbour_study(repetitions=2, scenarios=[4], G=1), with_print=False
    ),
    "sweep, close q": lambda: sweep({"q": CLOSE_Q, "seed": [1, 2]}, **QUICK),
    "sweep, large n": lambda: sweep({"n": [50, 9000, 9500, 10_000]}, q=[0.9, 0.5], **QUICK),
    "sweep, lists": lambda: sweep(
        {"q_assumed": [[0.95, 0.85], [0.95, 0.8], None]}, q=[0.9, 0.8], **QUICK
    ),
}


def drawn_texts(figure, monkeypatch):
    """Each text that drawing the figure puts on it, with its box."""
    figure.draw_without_rendering()
    drawn, draw = [], Text.draw
    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", lambda text, on: (drawn.append(text), draw(text, on)))
        figure.set_layout_engine("none")
        figure.canvas.draw()
    return {x: x.get_window_extent() for x in drawn if x.get_visible() and x.get_text().strip()}


@pytest.mark.filterwarnings("error::UserWarning")  # as when the layout finds no room for the axes
@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_can_be_read(name, monkeypatch):
    figure = FIGURES[name]()
    boxes = drawn_texts(figure, monkeypatch)
    assert figure.dpi == plt.figure().dpi
    for text, box in boxes.items():
        assert figure.bbox.padded(1).count_contains(box.corners()) == 4, text
    for one, other in combinations(boxes, 2):
        assert not boxes[one].padded(-0.5).overlaps(boxes[other].padded(-0.5)), (one, other)

    for axes in (x for x in figure.axes if x.get_label() != "<colorbar>"):
        assert axes.bbox.width > 1.5 * figure.dpi
        assert axes.bbox.height > min(1.5, 0.3 * len(axes.get_yticks())) * figure.dpi
        for axis in (axes.xaxis, axes.yaxis):
            labels = [x.get_text() for x in axis.get_ticklabels() if x in boxes]
            assert len(set(labels)) == len(labels)
            if labels and axis.get_scale() == "log":
                assert len(labels) >= 2
    for legend in figure.legends:
        assert len({x.get_text() for x in legend.texts}) == len(legend.texts)


def test_every_category_and_term_keeps_its_name():
    moved, largest = long_labels().plot().axes[:2]
    assert len(moved.get_xticklabels()) == len(moved.get_yticklabels()) == len(JOBS)
    for axes in (largest, FIGURES["table, own axes"]().axes[0]):
        assert len(axes.get_yticklabels()) == len(axes.collections[0].get_segments()) > 5
    regions = table(["a", "b"], [f"region {i}" for i in range(20)]).plot().axes[0]
    assert len(regions.get_xticklabels()) == 20
    assert "voluntary" in moved.get_yticklabels()[-1].get_text()
    assert len(FIGURES["coefficients, long terms"]().axes[0].get_yticklabels()) == 6


def test_a_far_limit_flattens_no_estimate_and_an_endless_one_reaches_the_top():
    analysis = lc.correct(SQUARE, 0.9).sensitivity(0, 0, rates=[0, 0.1])
    near, far = analysis.points
    (axes,) = (
        replace(analysis, points=[near._replace(high=np.inf), far._replace(high=1e9)]).plot().axes
    )
    assert axes.get_yscale() == "log"
    (band,) = axes.collections[0].get_paths()
    assert band.vertices[:, 1].max() == axes.get_ylim()[1]
    assert band.vertices[:, 0].min() == 0


def test_many_curves_each_have_a_look_of_their_own():
    lines = FIGURES["curves, many"]().legends[0].get_lines()
    assert len({(x.get_color(), x.get_linestyle(), x.get_marker()) for x in lines}) == 15


@settings(max_examples=15)
@given(st.floats(-6, 6), st.floats(-4, 1.3), st.floats(1.5, 6))
def test_any_logarithmic_axis_has_labels_that_give_its_scale(start, log_decades, inches):
    with plot_style.panels(None, inches + 1, inches) as (figure, axes):
        axes.set(yscale="log", ylim=(10**start, 10 ** (start + 10**log_decades)))
    plt.close(figure)
    texts = (x.get_text().replace("\N{MINUS SIGN}", "-") for x in axes.get_yticklabels())
    labels = [float(text.replace(",", "")) for text in texts]
    assert len(set(labels)) >= 2
    np.testing.assert_allclose(labels, axes.get_yticks())


@given(st.lists(st.text("ab $", max_size=30)), st.integers(2, 12))
def test_labels_that_differ_still_differ_when_they_are_short(labels, longest):
    short = short_labels(labels, longest)
    assert len(set(short)) == len(set(labels))
    for label, text in zip(labels, short, strict=True):
        assert len(label) > longest or text == label.replace("$", r"\$")


@given(st.text("iW $", max_size=60), st.floats(0.3, 3))
def test_a_wrapped_text_fits_and_loses_nothing(plain, inches):
    text = wrapped(plain.replace("$", r"\$"), inches, 9)
    assert extent(text, 9)[0] <= inches
    assert "".join(text.split()) == "".join(plain.replace("$", r"\$").split())
    assert text.count("$") == text.count(r"\$")


def test_a_user_can_still_set_the_resolution_and_the_ticks():
    with plt.rc_context({"figure.dpi": 50}):
        figure = matches().plot()
    figure.axes[0].locator_params(nbins=2)
    assert len(figure.axes[0].get_yticks()) <= 3
    figure.savefig(image := BytesIO(), format="png")
    image.seek(0)
    assert plt.imread(image).shape[1] == 50 * figure.get_figwidth()
