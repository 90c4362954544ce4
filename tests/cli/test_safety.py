"""What a command must never do to a user's files."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from linkcorr.cli.messages import with_flags

TABLE = "correct table.csv --q 0.9"
posix = pytest.mark.skipif(os.name != "posix", reason="permissions and signals differ on Windows")


@pytest.fixture(autouse=True)
def _table(command):
    Path("table.csv").write_text(",correct,wrong\na,30,10\nb,15,45\n")


@posix
def test_a_replaced_output_keeps_its_permissions(command):
    Path("out.csv").touch(mode=0o600)
    assert command(f"{TABLE} --out out.csv")[0] == 0
    assert stat.S_IMODE(Path("out.csv").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sheet.csv", {}),
        ("sheet.csv", {"sep": ";", "encoding": "cp1252"}),
        ("sheet.tsv", {"sep": "\t", "encoding": "utf-16"}),
        ("sheet.xlsx", {"startrow": 3}),
    ],
)
def test_no_output_replaces_a_review_sheet(command, name, options):
    sheet = pd.DataFrame({"A": [1], "B": [2], "a_name": ["Zoë"], "Correct": ["yes"]})
    (sheet.to_excel if name.endswith("xlsx") else sheet.to_csv)(name, index=False, **options)
    before = Path(name).read_bytes()
    for line in (TABLE, "errors --histogram 475 3968 532 25"):
        assert "is a review sheet" in command(f"{line} --out {name}")[2]
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.json"])
def test_a_result_with_a_category_called_correct_is_no_review_sheet(command, name):
    assert [command(f"{TABLE} --out {name}")[0] for _ in range(2)] == [0, 0]


@posix
@pytest.mark.parametrize("name", ["SIGHUP", "SIGINT"])
def test_a_signal_during_a_query_ends_quietly_and_leaves_nothing(tmp_path, name):
    """The query is made endless, and a timer sends the signal."""
    code = f"""
import os, signal, sys, threading
from linkcorr.cli import main
from linkcorr.files.reader import Reader

def endless(self, sql, file, query=Reader.query):
    threading.Timer(0.2, os.kill, [os.getpid(), signal.{name}]).start()
    return query(self, "SELECT sum(hash(i)) FROM range(1000000000000) t(i)", file)

Reader.query = endless
signal.signal(signal.{name}, signal.SIG_DFL)
sys.exit(main({TABLE.split()}))
"""
    (scratch := tmp_path / "scratch").mkdir()
    environment = {**os.environ, "TMPDIR": str(scratch)}
    run = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=120
    )
    assert (run.returncode, run.stderr) == (128 + signal.SIGINT, "linkcorr: interrupted\n")
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("twice", ["--q 0.8", "--rows a --rows b"])
def test_a_repeated_option_is_refused(command, capsys, twice):
    with pytest.raises(SystemExit):
        command(f"{TABLE} {twice}")
    assert "is given more than once" in capsys.readouterr().err


def test_arguments_become_flags_but_quoted_labels_stay():
    message = "the linker's 'score=1' needs score=, or many='a' and lower_is_better=True"
    assert with_flags(message, {"score", "many", "lower_is_better"}) == (
        "the linker's 'score=1' needs --score, or --many 'a' and --lower-is-better"
    )
