import pandas as pd
import pytest

from benchmarks.pages import write_table

TABLE = pd.DataFrame({"error": [0.126, None], "n": [3, 4]}, pd.Index([0.5, "a|b"], name="q"))


def test_only_the_text_between_the_named_markers_changes(tmp_path):
    page = tmp_path / "page.md"
    other = "<!-- table: y -->\nkept\n<!-- end: y -->\n"
    page.write_text(f"before\n<!-- table: x -->\nold\n<!-- end: x -->\n{other}")
    for _ in range(2):
        write_table(page, "x", TABLE)
        assert page.read_text() == (
            "before\n<!-- table: x -->\n\n"
            "| q | error | n |\n| --- | --: | --: |\n| 0.5 | 0.13 | 3 |\n| a\\|b |  | 4 |\n"
            f"\n<!-- end: x -->\n{other}"
        )


@pytest.mark.parametrize("text", ["", "<!-- table: x -->", "<!-- end: x --><!-- table: x -->"])
def test_a_page_without_the_markers_is_left_alone(tmp_path, text):
    page = tmp_path / "page.md"
    page.write_text(text)
    with pytest.raises(ValueError, match="once each"):
        write_table(page, "x", TABLE)
    assert page.read_text() == text
