"""One command's reading of its files: they are opened here, and what was read is noted here."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from linkcorr.files.formats import open_sheet
from linkcorr.files.records import Records
from linkcorr.files.sheet import Sheet
from linkcorr.files.workspace import Reading, Workspace


@dataclass
class Reader:
    """Opens files, and collects in ``notes`` the sentences that say what was read."""

    workspace: Workspace
    notes: list[str] = field(default_factory=list)
    left_out: int = 0  # links of a table of counts, for a missing label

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
        yield Reader(Workspace(reading, closing))
