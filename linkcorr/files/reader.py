"""One command's reading of its files: a database, a private folder, and notes on what was read."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import TypeVar
from uuid import uuid4

import duckdb
import pandas as pd

from linkcorr.common.checks import Array

T = TypeVar("T")


@dataclass(eq=False)
class Reader(ExitStack):
    """What the user said about the files. The database and the ``folder`` go when it is left."""

    encoding: str = "utf-8"
    sheet: str | None = None
    separator: str | None = None
    exact_labels: bool = False
    missing_labels: Sequence[str] = ()
    date_format: str | None = None

    def __post_init__(self) -> None:
        super().__init__()
        self.notes: list[str] = []
        self.folder = self.enter_context(TemporaryDirectory(prefix="linkcorr-"))
        settings = {"autoinstall_known_extensions": "false", "temp_directory": self.folder}
        try:
            self._database = self.enter_context(duckdb.connect(config={**settings}))
        except duckdb.OutOfMemoryException:
            raise MemoryError from None
        self._database.execute("SET enable_progress_bar = false")
        self._worker = self.enter_context(ThreadPoolExecutor(1))

    def query(self, sql: str, file: str) -> list[tuple[str, ...]]:
        """The rows that a query gives. A fault in ``file`` becomes a ValueError."""
        return self._run(lambda: self._database.execute(sql).fetchall(), file)

    def arrays(self, sql: str, file: str) -> list[Array]:
        """The columns that a query gives. One with NULLs is masked."""
        return self._run(lambda: list(self._database.execute(sql).fetchnumpy().values()), file)

    def register(self, frame: pd.DataFrame) -> str:
        """The name under which a query finds a frame."""
        name = new_name()
        self._database.register(name, frame)
        return name

    def _run(self, work: Callable[[], T], file: str) -> T:
        """DuckDB does not always notice Ctrl-C, so it works in a thread while this one waits."""
        running = self._worker.submit(work)
        try:
            return running.result()
        except duckdb.OutOfMemoryException:
            raise MemoryError from None
        except duckdb.Error as error:
            reason = re.split("Possible|LINE", str(error).partition("Error: ")[2])[0]  # less advice
            raise ValueError(f"cannot read {file}: {' '.join(reason.split())[:400]}") from None
        finally:
            while not running.done():
                self._database.interrupt()
                wait([running], timeout=0.05)


def literal(text: str) -> str:
    """Any text as a string in SQL."""
    return "'" + text.replace("'", "''") + "'"


def new_name() -> str:
    """A name in SQL that nothing has yet."""
    return f"t{uuid4().hex}"
