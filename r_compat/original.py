"""The user's copy of ``Functions.R``, callable from Python."""

import hashlib
import inspect
import os
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import linkcorr
from linkcorr.common import checks
from linkcorr.common.r_random import LARGEST_SEED
from r_compat import session
from r_compat.session import RError, RUnavailable

COMMIT = "6a35a9dd3f45f60942060ef2a2680ccfd5ab33bd"
"""The commit of github.com/sjarai/master_thesis that linkcorr was validated against."""

SHA256 = "c207e5242f2ece6367c9e6c0b9459335b9b2e9db326d7e28b1c090461cd6faa5"
"""Of Functions.R at that commit, which has Windows line ends."""

VARIABLE = "LINKCORR_R_REPO"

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
        lines = b"\r\n".join(file.read_bytes().replace(b"\r\n", b"\n").split(b"\n"))
        self.sha256 = hashlib.sha256(lines).hexdigest()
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
    def stamp(self) -> str:
        """The versions of R and of the file."""
        if self.is_validated_copy:
            return f"{session.version()}; Functions.R of sjarai/master_thesis at commit {COMMIT}"
        return (
            f"{session.version()}; a Functions.R (SHA-256 {self.sha256}) that differs from commit "
            f"{COMMIT}, which linkcorr was validated against"
        )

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
        if given.get("range", 0) is None:
            given["range"] = float("inf")
        return self._private, self._r_names[name], {k.rstrip("_"): v for k, v in given.items()}


def find(repo: str | Path | None = None) -> Path:
    """Functions.R in the given folder, or else in the one that LINKCORR_R_REPO names."""
    how = "Clone github.com/sjarai/master_thesis, and pass its folder as --r-repo or in " + VARIABLE
    if not (repo := repo or os.environ.get(VARIABLE)):
        raise RUnavailable(f"No copy of the thesis's R code was given. {how}.")
    path = Path(repo).expanduser()
    file = path if path.is_file() else path / "Functions.R"
    if not file.is_file():
        raise RUnavailable(f"There is no Functions.R in {repo}. {how}.")
    return file.resolve()


def load(repo: str | Path | None = None) -> Original:
    """Source the user's Functions.R into a private R environment. R runs whatever it holds."""
    original = Original(find(repo))
    if not original.is_validated_copy:
        warnings.warn(f"This is {original.stamp.partition('; ')[2]}.", stacklevel=2)
    return original
