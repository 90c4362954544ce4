"""The user's copy of ``Functions.R``, callable from Python."""

import hashlib
import inspect
import os
import re
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import linkcorr
from linkcorr.common import checks
from linkcorr.common.r_random import LARGEST_SEED
from linkcorr.reproduction.parameters import R_REPO
from r_compat import session
from r_compat.session import RError, RUnavailable

COMMIT = "6a35a9dd3f45f60942060ef2a2680ccfd5ab33bd"
"""The commit of github.com/sjarai/master_thesis that linkcorr was validated against."""

SHA256 = "c207e5242f2ece6367c9e6c0b9459335b9b2e9db326d7e28b1c090461cd6faa5"
"""Of Functions.R at that commit, which has Windows line ends."""

_LOAD = """function(path) {
    private <- new.env(parent = list2env(list(permutations = gtools::permutations),
                                         parent = as.environment("package:stats")))
    sys.source(path, envir = private, keep.source = FALSE)
    private
}"""
_CALL = "function(private, name, arguments) suppressWarnings(do.call(private[[name]], arguments))"
_TIME = """function(private, name, arguments, times) {
    f <- private[[name]]
    call <- as.call(c(f, arguments))
    start <- Sys.time()
    suppressWarnings(for (i in seq_len(times)) eval(call))
    as.double(Sys.time() - start, units = "secs") / times
}"""
_FORMALS = """function(private) lapply(Filter(is.function, as.list(private)), function(f)
    paste(names(formals(f)), vapply(formals(f), deparse, ""), sep = "="))"""


def python_name(r_name: str) -> str:
    """R's name as Python spells it."""
    return "lambda_" if r_name == "lambda" else r_name.replace(".", "_")


def set_seed(seed: int) -> None:
    """``set.seed`` with R's default generators."""
    session.evaluate(
        'function(seed) set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")',
        checks.whole("rng", seed, -LARGEST_SEED, LARGEST_SEED),
    )


class Original:
    """Each function of the file is a method, with linkcorr's name and arguments.

    An integer ``rng`` calls ``set.seed`` first. An error in R raises `RError`.
    """

    def __init__(self, file: Path) -> None:
        with_windows_line_ends = re.sub(rb"\r?\n", b"\r\n", file.read_bytes())
        self.sha256 = hashlib.sha256(with_windows_line_ends).hexdigest()
        try:
            self._private = session.evaluate(_LOAD, str(file))
        except RError as error:
            raise RUnavailable(f"R cannot read {file}: {error}") from None
        formals = session.evaluate(_FORMALS, self._private)
        self._r_names = {python_name(name): name for name in formals}
        self.formals: dict[str, list[str]] = {python_name(k): v for k, v in formals.items()}
        """For each function, "argument=default" as R's own ``formals`` gives them."""

    @property
    def is_validated_copy(self) -> bool:
        """Whether the file is that of `COMMIT`, line ends aside."""
        return self.sha256 == SHA256

    @property
    def file_stamp(self) -> str:
        """Which version of the file this is."""
        if self.is_validated_copy:
            return f"Functions.R of sjarai/master_thesis at commit {COMMIT}"
        return (
            f"a Functions.R (SHA-256 {self.sha256}) that differs from commit {COMMIT}, "
            "which linkcorr was validated against"
        )

    @property
    def stamp(self) -> str:
        """The versions of R and of the file."""
        return f"{session.version()}; {self.file_stamp}"

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in linkcorr.R_NAMES:
            raise AttributeError(f"Functions.R has no function {name!r}")
        return partial(self._call, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *linkcorr.R_NAMES]

    def seconds(self, name: str, *args: Any, times: int = 1) -> float:
        """The time of one call as R itself measures it, which leaves rpy2's conversions out."""
        return float(session.evaluate(_TIME, *self._prepare(name, args, {}), times))

    def _call(self, name: str, *args: Any, **kwargs: Any) -> Any:
        return session.evaluate(_CALL, *self._prepare(name, args, kwargs))

    def _prepare(self, name: str, args: Any, kwargs: Any) -> tuple[Any, str, dict[str, Any]]:
        if name not in self._r_names:
            raise RError(f"this Functions.R does not define {name}")
        given = inspect.signature(getattr(linkcorr, name)).bind(*args, **kwargs).arguments
        if (seed := given.pop("rng", None)) is not None:
            set_seed(seed)
        if "range" in given and given["range"] is None:
            given["range"] = float("inf")
        arguments = {argument.removesuffix("_"): value for argument, value in given.items()}
        return self._private, self._r_names[name], arguments


def find(repo: str | Path | None = None) -> Path:
    """Functions.R in the given folder, or else in the one that LINKCORR_R_REPO names.

    If there is none, the error also has a step for whatever else is missing.
    """
    repo = repo or os.environ.get(R_REPO)
    if repo:
        path = Path(str(repo)).expanduser()
        file = path if path.is_file() else path / "Functions.R"
        if file.is_file():
            return file.resolve()
    problem = f"There is no Functions.R in {repo}." if repo else "The thesis's R code is needed."
    remedy = (
        "Clone github.com/sjarai/master_thesis, and give its folder as r_repo in the notebook, "
        f"as --r-repo on the command line, or in the variable {R_REPO}."
    )
    raise RUnavailable(*session.missing_steps(), f"{problem} {remedy}")


def load(repo: str | Path | None = None, *, warn: bool = True) -> Original:
    """Source your copy of Functions.R into a private R environment. R runs whatever it holds.

    Parameters
    ----------
    repo
        A clone of github.com/sjarai/master_thesis, or the file itself. By default the folder that
        the variable LINKCORR_R_REPO names.
    warn
        Whether to warn if the file is not the one that linkcorr was validated against.

    Returns
    -------
    Original
        It has the 20 functions as methods, with the names and arguments of linkcorr's.

    Raises
    ------
    RUnavailable
        With a step for each of R, gtools, rpy2 and the clone that is missing.

    Examples
    --------
    >>> r = load("master_thesis")            # doctest: +SKIP
    >>> round(r.lambdaExact(300, 0.8), 2)    # doctest: +SKIP
    33.48
    """
    original = Original(find(repo))
    if warn and not original.is_validated_copy:
        warnings.warn(f"This is {original.file_stamp}.", stacklevel=2)
    return original
