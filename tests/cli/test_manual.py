"""The pages on the command line show what it does."""

import re
from pathlib import Path

from linkcorr.cli import parser

REFERENCE = Path(__file__).parents[2] / "docs" / "reference"
PAGE = (REFERENCE / "command-line.md").read_text()


def test_the_session_that_is_shown_is_the_real_one(command):
    session = re.search(r"\$ cat (\S+)\n(.*?)\$ linkcorr (.*?)\n(.*?)```", PAGE, re.DOTALL)
    name, content, line, shown = session.groups()
    Path(name).write_text(content)
    pattern = ".*".join(map(re.escape, shown.split("...\n")))
    assert re.fullmatch(pattern, command(line)[1], re.DOTALL)


def test_the_pages_name_every_flag_and_no_other():
    commands = parser()._subparsers._group_actions[0].choices
    names = ("correct", "regress", "review", "calibrate", "export", "errors")
    helps = "".join(commands[name].format_help() for name in names)
    pages = PAGE + (REFERENCE / "input-files.md").read_text()
    real, documented = (
        set(re.findall(r"--[a-zA-Z][\w-]*\w|--[abqG]\b", x)) for x in (helps, pages)
    )
    assert documented == real - {"--block"}
