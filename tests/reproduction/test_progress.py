import io
import sys

from linkcorr.studies import tasks


def halves(task, advance):
    advance(0.5)
    advance(0.5)
    return 2 * task


def test_a_short_run_is_silent(capsys):
    assert tasks.run_all(halves, [1, 2], None, True) == [2, 4]
    assert capsys.readouterr() == ("", "")


def test_a_long_run_shows_a_labelled_bar_even_where_the_output_is_ascii(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(tasks, "QUIET_SECONDS", 0)
    tasks.run_all(halves, [1, 2, 3], None, False, "unwanted")
    tasks.run_all(halves, [1, 2, 3], None, True, "doubling")
    stream.seek(0)
    written = stream.read()
    assert "doubling: 100%|###" in written
    assert "unwanted" not in written
