"""One command's reading of its files: they are opened here, and what was read is noted here."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import duckdb
from tqdm import tqdm

from linkcorr.files.formats import open_sheet
from linkcorr.files.records import Records
from linkcorr.files.sheet import Reading, Sheet, Workspace


@dataclass
class Reader:
    """Opens files, and collects in ``notes`` the sentences that say what was read."""

    workspace: Workspace
    notes: list[str] = field(default_factory=list)

    def sheet(self, path: Path) -> Sheet:
        """The cells of a file."""
        return open_sheet(path, self.workspace)

    def records(self, path: Path, wanted: Sequence[str] = ()) -> Records:
        """A file with a header, which has the ``wanted`` names, and a record in each row."""
        return Records(self.sheet(path), self.workspace, self.notes, wanted)


@contextmanager
def open_reader(reading: Reading) -> Iterator[Reader]:
    """A reader whose database and temporary files are gone once it is left."""
    with ExitStack() as closing:
        folder = closing.enter_context(TemporaryDirectory(prefix="linkcorr-"))
        settings = {"autoinstall_known_extensions": "false", "temp_directory": folder}
        database = closing.enter_context(duckdb.connect(config={**settings}))
        database.execute("SET enable_progress_bar = false")
        closing.enter_context(_showing_time())
        try:
            yield Reader(Workspace(reading, database, folder, closing))
        except duckdb.OutOfMemoryException:
            raise MemoryError from None
        except (RuntimeError, duckdb.InterruptException) as error:
            if "interrupt" in str(error).lower():  # how DuckDB passes on Ctrl-C
                raise KeyboardInterrupt from None
            raise


@contextmanager
def _showing_time() -> Iterator[None]:
    """On a terminal, show that the files are still being read, once that has taken two seconds."""
    done = Event()
    text = "reading the files: {elapsed}"
    with tqdm(bar_format=text, delay=2, leave=False, miniters=0, disable=None) as clock:

        def tick() -> None:
            while not done.wait(0.5):
                clock.update(0)

        ticking = Thread(target=tick, daemon=True)
        ticking.start()
        try:
            yield
        finally:
            done.set()
            ticking.join()
