"""The review screen: what it keeps on disk, and how it behaves in a real browser."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import linkcorr as lc
from linkcorr.linkage import rounds
from linkcorr.linkage.reviews import Reviews
from linkcorr.linkage.screen import marked

A, B = lc.example_files()
IDS = A.reset_index().merge(B.reset_index(), on="birth_date")[["id_a", "id_b"]]
PAIRS = lc.Pairs(IDS, A, B)


@pytest.fixture(autouse=True)
def _short_rounds_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(rounds, "ROUND", 10)


def answer_truly(screen, most=1000):
    shown = []
    while screen.pair and len(shown) < most:
        shown.append(screen.pair)
        screen.answer(shown[-1][0] == shown[-1][1])
    return shown


def on_disk(path="review.csv"):
    return pd.read_csv(path).dropna(subset="correct")


def test_rounds_follow_from_the_answers_and_a_new_screen_resumes():
    first = PAIRS.review("review.csv", 35, reviewer="Ann")
    shown = answer_truly(first, 13)
    assert (len(pd.read_csv("review.csv")), len(on_disk())) == (20, 13)
    assert len(Reviews.of("review.csv", PAIRS).review.pairs) == 13

    second = lc.Pairs(IDS[::-1], A, B).review("review.csv", 35, reviewer="Bo", rng=1)
    assert (second.pair, repr(second)) == (first.pair, "<13 of 35 pairs answered in review.csv>")
    shown += answer_truly(second)
    sheet = on_disk()
    assert list(zip(sheet.a, sheet.b, strict=True)) == shown
    assert len(set(shown)) == 35
    assert sheet.reviewer.tolist() == ["Ann"] * 13 + ["Bo"] * 22
    truth = sheet[["a", "b"]].assign(correct=sheet.a == sheet.b)
    assert PAIRS.calibrate("review.csv").probability.equals(PAIRS.calibrate(truth).probability)


def test_every_pair_is_shown_once_unless_it_is_done():
    few = lc.Pairs(IDS[:40], A, B)
    paper = few.review_sample(15)
    shown = answer_truly(few.review("review.csv", reviewer="Ann", done=paper))
    handed_out = [*shown, *zip(paper.a, paper.b, strict=True)]
    assert sorted(handed_out) == sorted(IDS[:40].itertuples(index=False, name=None))


def test_two_open_screens_lose_none_of_each_others_answers():
    ann, bo = (PAIRS.review("review.csv", reviewer=name) for name in ("Ann", "Bo"))
    for screen, answer in [(ann, "yes"), (bo, "no"), (bo, "unsure"), (ann, "no")]:
        screen.answer(answer)
    assert sorted(on_disk().reviewer) == ["Ann", "Ann", "Bo", "Bo"]
    assert len(PAIRS.disagreements("review.csv")) == 1


def test_screens_that_answer_at_the_same_moment_take_turns(monkeypatch):
    def slowly(sheet, as_csv=rounds.as_csv):
        time.sleep(0.2)  # between the reading of the file and its writing
        return as_csv(sheet)

    screens = [PAIRS.review("review.csv", reviewer=name) for name in ("Ann", "Bo")]
    monkeypatch.setattr(rounds, "as_csv", slowly)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda screen: screen.answer("yes"), screens))
    assert sorted(on_disk().reviewer) == ["Ann", "Bo"]


def test_a_second_opinion_is_blind_and_of_the_same_pairs():
    shown = answer_truly(PAIRS.review("ann.csv", 25, reviewer="Ann"), 12)
    second = PAIRS.review("bo.csv", reviewer="Bo", again="ann.csv")
    assert (second.view["size"], second.view["earlier"]) == (12, "")
    assert sorted(answer_truly(second)) == sorted(shown)
    review = Reviews.of(["ann.csv", "bo.csv"], PAIRS).review
    assert (review.yes + review.no).tolist() == [2] * 12


def test_a_review_goes_on_with_fewer_candidates_and_keeps_the_other_answers():
    answer_truly(PAIRS.review("review.csv", reviewer="Ann"), 15)
    before = on_disk()
    fewer = lc.Pairs(IDS[IDS.id_a % 2 == 0], A, B)
    shown = answer_truly(fewer.review("review.csv", 20, reviewer="Ann"))
    assert len(shown) == 20 - sum(before.a % 2 == 0)
    assert on_disk()[:15].equals(before)


def test_awkward_ids_and_names_come_back_and_stay_text():
    name = "=a{}".format
    pairs = lc.Pairs(IDS.assign(id_a=IDS.id_a.map(name)), A.rename(index=name), B)
    for _ in range(3):
        pairs.review("review.csv", reviewer="=Ann", hide="region").answer("yes")
    sheet = on_disk()
    assert (sheet.a.str[:3].tolist(), set(sheet.reviewer)) == (["'=a"] * 3, {"'=Ann"})
    assert "a_region" not in sheet
    assert Reviews.of("review.csv", pairs).review.answered.tolist() == [True] * 3


@pytest.mark.parametrize("content", ["days,of\nwork,here\n", "a,b,correct\n1,1,yes\n"])
def test_a_file_that_no_screen_wrote_is_left_alone(content):
    Path("review.csv").write_text(content)
    with pytest.raises(ValueError, match="left as it is"):
        PAIRS.review("review.csv")
    assert Path("review.csv").read_text() == content


@given(st.text("ab <", max_size=8), st.text("ab <", max_size=8))
def test_what_is_not_marked_is_the_same_in_both(left, right):
    pieces = marked(left, right)
    assert ["".join(text for text, _ in own) for own in pieces] == [left, right]
    unmarked = ["".join(text for text, differs in own if not differs) for own in pieces]
    assert unmarked[0] == unmarked[1] or "" in (left, right)


# The part of anywidget's front end that a widget uses, with Python's end of it behind `send`.
HOST = """async ([source, view]) => {
  const module = await import(URL.createObjectURL(new Blob([source], {type: "text/javascript"})));
  let redraw;
  window.pending = Promise.resolve();
  const model = {
    get: () => view,
    on: (_, listener) => { redraw = listener; },
    send: (message) => {
      window.pending = window.toPython(message).then((next) => { view = next; redraw(); });
    },
  };
  module.default.render({model, el: document.body});
}"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")) and not os.environ.get("CI"):
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    with browser.new_page() as page:
        yield page


def show(page, screen):
    """Draw a screen, and return a function that presses keys and waits for their effect."""

    def to_python(message):
        screen._handle_custom_msg(message, [])
        return json.loads(json.dumps(screen.view))

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
            page.evaluate("window.pending")

    page.expose_function("toPython", to_python)
    page.add_style_tag(content=str(screen._css))
    page.evaluate(HOST, [str(screen._esm), json.loads(json.dumps(screen.view))])
    page.locator(".linkcorr-review").focus()
    return press


def test_a_reviewer_works_by_the_keys_and_the_buttons(page):
    press = show(page, PAIRS.review("review.csv", 4))
    press("y")
    assert "Type your name" in page.inner_text("body")
    page.get_by_label("reviewer").press_sequentially("Bunny")
    press("Enter", "Control+y")
    assert on_disk().empty

    press("y", "N", "u")
    assert on_disk().correct.tolist() == ["yes", "no", "unsure"]
    assert page.get_by_role("status").inner_text() == "3 of 4 saved in review.csv"
    press("b", "ArrowLeft")
    assert page.get_by_role("button", pressed=True).get_attribute("name") == "no"
    press("y", "ArrowRight")
    page.click("button[name=no]")
    press("y")
    assert "All done" in page.inner_text("body")
    assert on_disk().correct.tolist() == ["yes", "yes", "unsure", "no"]
    assert set(on_disk().reviewer) == {"Bunny"}


def test_a_key_answers_only_the_pair_that_was_seen(page):
    show(page, PAIRS.review("review.csv", reviewer="Ann"))
    twice = "[1, 2].map(() => screen.dispatchEvent(new KeyboardEvent('keydown', {key: 'y'})))"
    page.locator(".linkcorr-review").evaluate(f"screen => {twice}")
    page.evaluate("window.pending")
    for _ in range(3):  # a key that is held down
        page.keyboard.down("n")
        page.evaluate("window.pending")
    assert on_disk().correct.tolist() == ["yes", "no"]


def test_differences_are_marked_and_text_stays_text(page):
    markup = "<b>bold</b> & <img src=x>"
    a = pd.DataFrame({"name": ["Jansen"], markup: [markup], "born": [None], "ill": ["secret"]})
    b = pd.DataFrame({"name": ["Janssen"], "born": [1970.0]})
    pairs = lc.Pairs(pd.Series({(0, 0): 0.4321}), a, b)
    show(page, pairs.review("review.csv", reviewer=markup, hide=["ill"]))
    rows = [row.locator("th, td").all_inner_texts() for row in page.locator("tr").all()[1:]]
    assert rows == [
        ["name", "Jansen", "Janssen"],
        ["born", "missing", "1970"],
        [markup, markup, ""],
    ]
    assert page.locator("mark").all_inner_texts() == ["s"]
    assert page.locator("b, img").count() == 0
    assert "4321" not in page.content()


def test_an_answer_that_cannot_be_saved_is_reported_and_asked_again(page):
    screen = PAIRS.review("folder/review.csv", reviewer="Ann")
    press, pair = show(page, screen), screen.pair
    Path("folder").rename("moved")
    Path("folder").touch()
    press("y")
    assert "did not work" in page.get_by_role("alert").inner_text()
    assert (screen.pair, screen.view["answered"]) == (pair, 0)
