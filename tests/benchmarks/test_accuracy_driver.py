import sys
from types import SimpleNamespace

import pytest

from benchmarks import accuracy


@pytest.fixture
def calls(monkeypatch):
    """Stand-ins for the parts, which record what they were given."""
    made = {}
    for name in accuracy.PARTS:
        part = SimpleNamespace(measure=lambda *given, name=name: made.update({name: given}))
        monkeypatch.setitem(sys.modules, f"benchmarks.{name}", part)
    return made


def test_every_part_gets_the_page_and_three_get_the_folder(calls, tmp_path):
    accuracy.main([str(tmp_path)])
    page = accuracy.DOCS / "accuracy.md"
    with_folder = dict.fromkeys(["linkages", "models", "reviews"], (page, tmp_path))
    assert calls == dict.fromkeys(accuracy.PARTS, (page,)) | with_folder


def test_parts_can_be_run_alone(calls):
    accuracy.main(["--only", "error_rates"])
    assert list(calls) == ["error_rates"]


def test_a_wrong_folder_is_refused_before_any_work(calls, tmp_path, capsys):
    with pytest.raises(SystemExit):
        accuracy.main([str(tmp_path / "absent")])
    assert "is not a folder" in capsys.readouterr().err
    assert not calls
