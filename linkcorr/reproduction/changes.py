"""How a run departs from a published notebook: by the parameters given, and by edits.

The package keeps a checksum of each line of each published notebook. That is enough to tell which
lines of a user's copy are her own, and nothing need be run to find out.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, NamedTuple
from zlib import crc32


class Line(NamedTuple):
    """A line of a notebook. Its checksum covers the type and the tags of its cell too."""

    text: str
    checksum: str


def lines_of(cells: Iterable[Mapping[str, Any]]) -> Iterator[Line]:
    """The lines that are not blank. Outputs and empty cells, as Jupyter saves them, are no edit."""
    for cell in cells:
        kind = cell["cell_type"], *cell["metadata"].get("tags", ())
        for text in map(str.rstrip, "".join(cell["source"]).splitlines()):
            if text:
                yield Line(text, f"{crc32(' '.join([*kind, text]).encode()):08x}")


@dataclass(frozen=True)
class Changes:
    """The parameters given, the lines that were written or rewritten, and how many were deleted."""

    parameters: Mapping[str, object]
    written: Sequence[str] = ()
    deleted: int = 0

    @property
    def edited(self) -> bool:
        """Whether the notebook itself is another than the published one."""
        return bool(self.written or self.deleted)

    def __bool__(self) -> bool:
        return self.edited or bool(self.parameters)


def edits(published: Sequence[str], lines: Sequence[Line]) -> tuple[list[str], int]:
    """The lines that are not among the ``published`` checksums, and how many of those are gone."""
    written, deleted = [], 0
    matcher = SequenceMatcher(None, published, [line.checksum for line in lines], autojunk=False)
    for verdict, old_start, old_stop, start, stop in matcher.get_opcodes():
        if verdict != "equal":
            written += [line.text for line in lines[start:stop]]
            deleted += max((old_stop - old_start) - (stop - start), 0)
    return written, deleted
