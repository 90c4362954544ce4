"""The manual shows what today's code does, and its links lead somewhere."""

import inspect
import re
from pathlib import Path

import pytest

import linkcorr as lc
from benchmarks import manual

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
EVERY_PAGE = [*ROOT.glob("*.md"), *DOCS.rglob("*.md"), *(ROOT / "reports").rglob("*.md")]
STALE = "the page is out of date: run `make manual`, and read its words against the new output"


def read(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", manual.pages(), ids=name_of)
def test_a_page_shows_what_its_examples_give(page):
    text, figures = manual.run(read(page))
    assert text == read(page), STALE
    assert all((page.parent / file).is_file() for file in figures)


def test_the_rendered_tutorial_is_that_of_today(command):
    assert command("reproduce tutorial --out today")[0] == 0
    assert read(Path("today/README.md")) == read(ROOT / "reports/tutorial/README.md"), STALE


def test_stale_output_is_replaced_and_missing_output_is_added():
    page = "```python\nx = 1\nx + 1\n```\n\n```text\n{}\n```\n\nThen:\n\n```python\nprint(x)\n```\n"
    assert manual.run(page.format(3))[0] == page.format(2) + "\n```text\n1\n```\n"


def test_an_example_may_fail_only_where_the_page_says_so():
    failing = "```python\nraise ValueError('why')\n```\n"
    assert "ValueError: why" in manual.run(failing + "\n```text\nValueError\n```\n")[0]
    with pytest.raises(ValueError, match="why"):
        manual.run(failing)
    with pytest.raises(RuntimeError, match="failed: linkcorr correct"):
        manual.run("```sh\nlinkcorr correct absent.csv --q 0.9\n```\n")


@pytest.mark.parametrize("guide", ["survey-and-register.md", "cohort.md"])
def test_a_guide_goes_from_files_to_a_workbook_in_under_ten_lines(guide):
    section = read(DOCS / "guides" / guide).split("## From files to publication")[1]
    code = section.split("```")[1].removeprefix("python")
    assert "read_csv" in code and "to_excel" in code
    assert len([line for line in code.splitlines() if line]) < 10


@pytest.mark.parametrize("kind", [lc.Pairs, lc.Matches, lc.Links])
def test_the_reference_names_every_method_and_option(kind):
    code = re.findall(r"`[^`]+`|^    .*", read(DOCS / "reference/pairs.md"), re.MULTILINE)
    named = set(re.findall(r"\w+", " ".join(code)))
    methods = inspect.getmembers(kind, callable)
    public = {name: method for name, method in methods if not name.startswith("_")}
    functions = [*public.values(), *([kind] if kind is lc.Pairs else [])]
    options = {name for function in functions for name in inspect.signature(function).parameters}
    assert (public.keys() | options) - {"self"} <= named


def prose(page):
    return re.sub(r"^```.*?^```", "", read(page), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", sorted(EVERY_PAGE), ids=name_of)
def test_relative_links_resolve(page):
    links = [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]
    assert [link for link in links if not resolves(page, link)] == []
