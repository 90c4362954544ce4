"""The library's messages name Python's arguments. On the command line they name the flags."""

import re

_PHRASES = {
    "pass flag=False": "pass --no-flag",
    "Use Pairs.from_reclin2 or Pairs.from_fastlink": "Pass --row-numbers if they are row numbers",
    "pass row_numbers=False if they refer to the index": "--no-row-numbers if they are ids",
    "the index of file": "the column of ids of file",
    "as pandas categories": "with --row-order and --col-order",
    "name its column with score": "name its column with --score",
    "give q=Audit(correct, checked) or --audit": "give --audit CORRECT/CHECKED",
    "level must": "--level must",
    "method must": "--method must",
    "a_name must": "--a-name must",
}
_FLAGS = {"ids": "--pair-ids", "rng": "--seed", "adjust": "--adjust"}
_QUOTED_OR_ARGUMENT = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")|\b([a-z_]+)=(?:True\b)?""")


def with_flags(message: str, known: set[str]) -> str:
    """A message in which, say, ``score=`` is ``--score``. What it quotes stays as it is."""
    for python, command_line in _PHRASES.items():
        message = re.sub(rf"{re.escape(python)}=?", command_line, message)

    def flag(found: re.Match[str]) -> str:
        name = found[1]
        if name is None or (name not in known and name not in _FLAGS):
            return found[0]
        option = _FLAGS.get(name, f"--{name.replace('_', '-')}")
        has_value = re.match(r"""[\w'"\[{]""", message[found.end() :])
        return f"{option} " if has_value else option

    return _QUOTED_OR_ARGUMENT.sub(flag, message)
