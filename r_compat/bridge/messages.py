"""The library's messages show Python. In R they show R."""

import re

_ADVICE = {
    r"lambda d: \(d\.end - d\.start\)\.dt\.days": "years = as.numeric(end - start)",
    r"lambda d: d\[(['\"])(.*?)\1\] ==": r"yes = `\2` ==",
    r"assign\((.*?)=lambda d: .*astype\('category'\)\)": r"transform(linked, \1 = factor(\1))",
    r"a list within the list of that file's columns: \[\[(.*)\], \.\.\.\]": r"list(c(\1), ...)",
    r"(drop|keep)=\[(.*?)\]": r"\1=c(\2)",
    r"margins=False, or ": "",
    r"result\.test\(\)": "independence_test(x)",
    r"a mapping, recall=\{category: share\}": "a named vector, recall=c(category = share)",
    r"matches\.link\(\.\.\.\)\.mean\(": "mean(link(...), ",
    r"pairs\.review_sample\(": "review_sample(pairs, ",
    r"pairs\.review\(.*?\)": "review_sample(pairs)",
    r"matches\.link": "link()",
    r"matches\.save": "save_matches()",
    r"with assign": "with transform()",
    r"pd\.cut": "cut()",
    r"pandas categories": "factors",
    r"a two-level MultiIndex, or a frame": "a data frame",
    r"(pandas )?DataFrame": "data frame",
    r"lc\.MATCHED": "MATCHED",
    r", or correct the table of the links that select gives": "",
}
_WORDS = {"True": "TRUE", "False": "FALSE", "None": "NULL"}
_QUOTED_OR_SYNTAX = re.compile(
    r"""(?<!\w)(?:'[^']*'|"[^"]*"|`[^`]*`)|\b(True|False|None)\b|(?<=\w)(=)(?=[\w'"]|\.\.\.)"""
)


def in_r(message: str) -> str:
    """A message in which, say, ``flag=False`` is ``flag = FALSE``. What it quotes stays."""
    for python, r in _ADVICE.items():
        message = re.sub(python, r, message)
    return _QUOTED_OR_SYNTAX.sub(lambda x: " = " if x[2] else _WORDS.get(x[0], x[0]), message)
