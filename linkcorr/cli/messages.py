"""The library's messages name Python's arguments. On the command line they name the flags."""

import ast
import re
import shlex

_PHRASES = {
    "pass flag=False": "pass --no-flag",
    "pass score=False": "pass --no-score",
    "Use Pairs.from_reclin2 or Pairs.from_fastlink": "Pass --row-numbers if they are row numbers",
    "pass row_numbers=False if they refer to the index": "--no-row-numbers if they are ids",
    "pairs must be a two-level MultiIndex, or a frame with two columns of ids": (
        "the pairs need two columns of ids. If they are run together, give --separator"
    ),
    "the index of file": "the column of ids of file",
    "as pandas categories": "with --row-order and --col-order",
    "name its column with score": "name its column with --score",
    'use pairs.review("review.csv") in Jupyter, or ': "",
    "pairs.review_sample(300)": "a sheet from linkcorr review",
    "q=, as a number or as the Audit of links.audit_sample(200)": "--q or --audit",
    "pairs.calibrate().quality()": "--select all",
    "correct the table of the links that select gives": "pass --select all",
    "keep= or lc.MATCHED is moot": "there are no unmatched records to count",
    "lc.MATCHED": "--matched",
}
_OF_MODELS = {
    r"""derive it with assign, as in lambda d: d\[(['"])(.*?)\1\] == (.*)""": (
        r"write I(`\2` == \3) in the formula"
    ),
    r"make a number of it with assign.*": "put a number, such as an age, in its file",
    r"make classes of it with assign and pd\.cut": "put classes of it in its file",
    r"Derive it with assign, and make it missing there": "Change the term, or name those with --na",
    r"; for the curve alone, use survival": "",
    r"the formula of cox has no outcome": "with --time the formula has no outcome",
    r"; name time= and event=": "",
}
"""Patterns, mostly of advice to derive a column, which the shell cannot do."""

_ADVICE = {
    "see recall=.": "see --recall.",
    "pairs.calibrate().correct recovers them": "without --select or a q they are recovered",
}
_FLAGS = {"ids": "--pair-ids", "rng": "--seed", "id_column": "--a-id"}
_QUOTED_OR_ARGUMENT = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")|\b([a-z_]+)=(?:True\b)?""")


def with_flags(message: str, known: set[str]) -> str:
    """A message in which, say, ``score=`` is ``--score``. What it quotes stays as it is."""
    message = re.sub(r"(?<=say which, as in )(\w+)=(\{.*\})$", _as_typed, message)
    if (first := message.partition(" must ")[0]) in known:
        message = message.replace(first, f"{first}=", 1)
    for pattern, command_line in _OF_MODELS.items():
        message = re.sub(pattern, command_line, message)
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


def _as_typed(found: re.Match[str]) -> str:
    """From reference={'sex': ['f']} to --reference sex=f."""
    [(column, labels)] = ast.literal_eval(found[2]).items()
    return shlex.join([f"--{found[1]}", *(f"{column}={label}" for label in labels)])


def advice_with_flags(summary: str) -> str:
    """The same for a summary. It holds users' labels unquoted, so only whole phrases change."""
    for python, command_line in _ADVICE.items():
        summary = summary.replace(python, command_line)
    return summary
