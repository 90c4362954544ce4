"""Runs the manual's examples, and writes what they show into its pages.

A page is run from top to bottom, in an empty folder, as a notebook would be:

- A ``python`` block shows what it prints, and the value of its last line. That goes into the
  ``text`` block after it. If the value is a figure, it is saved as the image after the block.
- A block may fail with a ValueError only if its ``text`` block begins with that word.
- The ``linkcorr`` commands of an ``sh`` block must succeed.

Blocks with ``>>>`` are doctests, and are left to pytest.
"""

import ast
import io
import re
import shlex
import textwrap
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.figure import Figure

from benchmarks.pages import DOCS
from linkcorr import cli

_WIDTH = 100
_EXAMPLE = re.compile(
    r"^```(?P<language>python|sh)\n(?!>>>)(?P<code>.*?)^```\n"
    r"(\n```text\n(?P<shown>.*?)^```\n)?"
    r"(?P<image>\n!\[[^\]]*\]\((?P<file>[^)]*)\)\n)?",
    re.DOTALL | re.MULTILINE,
)


def pages() -> list[Path]:
    """The pages that have examples."""
    every_page = [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]
    return [page for page in every_page if _has_python(page.read_text(encoding="utf-8"))]


def _has_python(text: str) -> bool:
    return any(example["language"] == "python" for example in _EXAMPLE.finditer(text))


def run(text: str) -> tuple[str, dict[str, Figure]]:
    """A page with the output of today's code, and its figures by their files."""
    names: dict[str, object] = {"__name__": "__main__"}
    figures = {}

    def with_output(example: re.Match[str]) -> str:
        if example["language"] == "sh":
            _run_commands(example["code"])
            return example[0]
        may_fail = (example["shown"] or "").startswith("ValueError")
        with redirect_stdout(io.StringIO()) as printed:
            value = _value(example["code"], names, may_fail=may_fail)
            if isinstance(value, Figure):
                figures[example["file"]] = value
            elif value is not None:
                print(repr(value))
        output = f"\n```text\n{_wrapped(printed.getvalue())}\n```\n" if printed.getvalue() else ""
        return f"```python\n{example['code']}```\n{output}{example['image'] or ''}"

    with TemporaryDirectory() as folder, chdir(folder):
        return _EXAMPLE.sub(with_output, text), figures


def _value(code: str, names: dict[str, object], *, may_fail: bool) -> object:
    """Run some code, and return the value of its last line, if that is an expression."""
    *statements, last = ast.parse(code).body
    try:
        exec(ast.unparse(ast.Module(statements, [])), names)
        if isinstance(last, ast.Expr):
            return eval(ast.unparse(last), names)
        exec(ast.unparse(last), names)
    except ValueError as refusal:
        if not may_fail:
            raise
        print(f"ValueError: {refusal}")
    return None


def _run_commands(code: str) -> None:
    for line in code.replace("\\\n", " ").splitlines():
        if line.startswith("linkcorr "):
            with redirect_stdout(io.StringIO()):
                status = cli.main(shlex.split(line, comments=True)[1:])
            if status != 0:
                raise RuntimeError(f"this command failed: {line}")


def _wrapped(output: str) -> str:
    """Long sentences are broken, so that the page need not scroll."""
    lines = (line.rstrip() for line in output.rstrip().splitlines())
    return "\n".join(textwrap.fill(line, _WIDTH, subsequent_indent="  ") for line in lines)


def main() -> None:
    """Bring every page and its figures up to date."""
    for page in pages():
        print(page.relative_to(DOCS.parent), flush=True)
        text, figures = run(page.read_text(encoding="utf-8"))
        page.write_text(text, encoding="utf-8")
        for file, figure in figures.items():
            figure.savefig(page.parent / file, dpi=120, bbox_inches="tight")


if __name__ == "__main__":
    main()
