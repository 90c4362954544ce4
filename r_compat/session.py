"""Starting R, and passing values to and from it. Only this module imports rpy2."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

_GET_R = (
    "Install R and its package gtools: on Debian or Ubuntu run "
    "`apt-get install r-base-core r-cran-gtools`, and elsewhere see www.r-project.org."
)
_GET_GTOOLS = (
    'Install the R package gtools: run `install.packages("gtools")` in R, or on Debian or Ubuntu '
    "`apt-get install r-cran-gtools`."
)


class RUnavailable(ValueError):
    """Things that the comparison needs are missing. The message has a step for each."""

    def __init__(self, *steps: str) -> None:
        if len(steps) > 1:
            steps = tuple(f"({number}) {step}" for number, step in enumerate(steps, 1))
        self.lines = ["The comparison with R cannot start.", *steps]
        super().__init__(" ".join(self.lines))

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows these lines in place of a traceback."""
        return self.lines


class RError(Exception):
    """R stopped with an error."""


def rscript(code: str) -> subprocess.CompletedProcess[str]:
    """Run some code in a process of the R that rpy2 would start."""
    home = os.environ.get("R_HOME")
    program = Path(home, "bin", "Rscript") if home else "Rscript"
    return subprocess.run([program, "-e", code], capture_output=True, text=True)


def step_for_r() -> str | None:
    """What remains to be done before R can load gtools."""
    home = os.environ.get("R_HOME")
    if home and not Path(home, "library", "base").is_dir():
        return (
            f"R_HOME is {home}, which is not an installation of R. "
            "Unset it, or set it to what `R RHOME` prints."
        )
    try:
        return _GET_GTOOLS if rscript("library(gtools)").returncode else None
    except FileNotFoundError:
        return _GET_R


def rpy2_fault() -> str | None:
    """Why rpy2 cannot start R. Another process tries it, since a failure can last, or be fatal."""
    if find_spec("rpy2") is None:
        return "rpy2 is not installed"
    code = "import r_compat, rpy2.robjects"  # the libraries that load first can clash with R's
    tried = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    last_words = tried.stderr.strip().rpartition("\n")[2] or "it crashed"
    return f"rpy2 cannot start R ({last_words})" if tried.returncode else None


def missing_steps() -> list[str]:
    """All that remains to be done before R can be called. This does not start R in this process."""
    quote = subprocess.list2cmdline if os.name == "nt" else shlex.join
    command = quote([sys.executable, "-m", "r_compat.install"])
    remedy = f"`{command}` in a terminal, or after a ! in a notebook."
    if step := step_for_r():
        return [step] if find_spec("rpy2") else [step, f"Then get rpy2: run {remedy}"]
    return [f"{fault}. Run {remedy}"] if (fault := rpy2_fault()) else []


@cache
def robjects() -> ModuleType:
    """``rpy2.robjects``, with R started."""
    if steps := missing_steps():
        raise RUnavailable(*steps)
    try:
        # rpy2 adds to LD_LIBRARY_PATH, which can make child processes load the wrong libpython.
        with _keeping("LD_LIBRARY_PATH"):
            from rpy2 import robjects
            from rpy2.rinterface_lib import callbacks
    except Exception as error:
        raise RUnavailable(f"rpy2 starts R in a new Python, but not here: {error}") from None
    callbacks.consolewrite_warnerror = lambda text: None  # errors arrive as exceptions
    return robjects


@contextmanager
def _keeping(variable: str) -> Iterator[None]:
    before = os.environ.get(variable)
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(variable, None)
        else:
            os.environ[variable] = before


def evaluate(code: str, *arguments: Any) -> Any:
    """Call the R function that ``code`` defines, with NumPy values in and out."""
    ro = robjects()
    with ro.default_converter.context():  # whatever converters the user has switched on
        try:
            return _from_r(ro.r(code)(*map(_to_r, arguments)))
        except ro.rinterface.embedded.RRuntimeError as error:
            raise RError(" ".join(str(error).split())) from None


def _to_r(value: Any) -> Any:
    """Every number goes as a double, so that R's integers cannot overflow."""
    ro = robjects()
    if isinstance(value, str | bool | ro.rinterface.Sexp):
        return value
    if isinstance(value, dict):
        return ro.ListVector([(name, _to_r(item)) for name, item in value.items()])
    array = np.asarray(value, dtype=float)
    vector = ro.FloatVector(ro.rinterface.FloatSexpVector.from_memoryview(array.flatten("F").data))
    if array.ndim > 1:
        vector.do_slot_assign("dim", ro.IntVector(array.shape))
    return vector


def _from_r(value: Any) -> Any:
    """Numbers and arrays become NumPy's, with NA as NaN; named lists become dicts."""
    ro = robjects()
    if isinstance(value, ro.ListVector):
        return {name: _from_r(item) for name, item in value.items()}
    if isinstance(value, ro.StrVector):
        return list(value)
    if not isinstance(value, ro.FloatVector | ro.IntVector | ro.BoolVector):
        return value
    array = np.array(ro.baseenv["as.double"](value).memoryview())
    array[np.isnan(array)] = np.nan  # NA is a signalling NaN
    if "dim" in value.list_attrs():
        return array.reshape(tuple(value.do_slot("dim")), order="F")
    return array.item() if array.size == 1 else array


def version() -> str:
    """Such as "R version 4.2.2 (2022-10-31)"."""
    return str(evaluate("function() R.version.string")[0])
