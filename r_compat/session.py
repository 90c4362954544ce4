"""Starting R, and passing values to and from it. Only this module imports rpy2."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

_GET_R = (
    "On Debian or Ubuntu run `apt-get install r-base-core r-cran-gtools`; elsewhere see "
    "www.r-project.org."
)
_GET_RPY2 = 'With R installed, run `pip install ".[r]"` in the linkcorr checkout.'


class RUnavailable(ValueError):
    """Something that the comparison needs is missing. The message says how to get it."""


class RError(Exception):
    """R stopped with an error."""


@cache
def robjects() -> ModuleType:
    """``rpy2.robjects``, with R started and gtools found."""
    # A wrong R_HOME can end the whole process inside R, so it is checked first.
    if home := os.environ.get("R_HOME"):
        if not Path(home, "library", "base").is_dir():
            raise RUnavailable(
                f"R_HOME is {home}, which is not an installation of R. "
                "Unset it, or set it to what `R RHOME` prints."
            )
    elif not shutil.which("R"):
        raise RUnavailable(f"R is not installed, or not on the PATH. {_GET_R}")
    try:
        # rpy2 adds to LD_LIBRARY_PATH, which can make child processes load the wrong libpython.
        with _keeping("LD_LIBRARY_PATH"):
            from rpy2 import robjects
            from rpy2.rinterface_lib import callbacks
    except ModuleNotFoundError:
        raise RUnavailable(f"rpy2 is not installed. {_GET_RPY2}") from None
    except Exception as error:
        raise RUnavailable(f"rpy2 cannot start R ({error}). Reinstall it. {_GET_RPY2}") from None
    callbacks.consolewrite_warnerror = lambda text: None  # errors arrive as exceptions
    if not robjects.baseenv["requireNamespace"]("gtools", quietly=True)[0]:
        raise RUnavailable(
            'The R package gtools is not installed. Run `install.packages("gtools")` in R, '
            "or on Debian or Ubuntu `apt-get install r-cran-gtools`."
        )
    return robjects


@contextmanager
def _keeping(variable: str) -> Iterator[None]:
    before = os.environ.get(variable)
    try:
        yield
    finally:
        os.environ.pop(variable, None)
        os.environ.update({} if before is None else {variable: before})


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
