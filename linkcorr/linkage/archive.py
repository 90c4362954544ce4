"""The container of saved matches: an uncompressed zip of JSON and of NumPy's arrays.

Nothing in it is run, and reading it takes memory in proportion to its size on disk.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import ZIP_STORED, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from linkcorr.common.checks import Array

ENDING = ".linkcorr"
VERSION = 1

_HEADER = "linkcorr.json"
_FIRST_NAME_AT = 30
"""The place in a zip file of the name of its first member."""


def as_path(path: object) -> Path:
    """A user's name for the file."""
    if not isinstance(path, str | PathLike):
        raise ValueError(f"path must be the name of a file, not {type(path).__name__}")
    return Path(path).expanduser()


def is_saved(path: Path) -> bool:
    """Whether a file is meant to be saved matches, by its ending or by how it begins."""
    return path.suffix.lower() == ENDING or (path.is_file() and _begins_as_saved(path))


def _begins_as_saved(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_FIRST_NAME_AT + len(_HEADER))
    return start.startswith(b"PK") and start.endswith(_HEADER.encode())


def packed(header: Mapping[str, object], members: Mapping[str, Array | list]) -> bytes:
    """The content of a file. It bears no date, so the same matches give the same bytes."""
    with ZipFile(content := BytesIO(), "w") as archive:
        archive.writestr(ZipInfo(_HEADER), json.dumps({"version": VERSION, **header}, indent=1))
        for name, values in members.items():
            if isinstance(values, list):
                archive.writestr(ZipInfo(f"{name}.json"), json.dumps(values))
            else:
                npy.write_array(array := BytesIO(), values, (1, 0), allow_pickle=False)
                archive.writestr(ZipInfo(f"{name}.npy"), array.getvalue())
    return content.getvalue()


class Archive:
    """An open file, with its ``header``."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self.header: dict[str, Any] = json.loads(archive.read(_HEADER))

    def has(self, name: str) -> bool:
        """Whether there is such an array."""
        return f"{name}.npy" in self._archive.namelist()

    def values(self, name: str) -> Any:
        """What a member in JSON holds."""
        return json.loads(self._archive.read(f"{name}.json"))

    def array(
        self,
        name: str,
        kinds: str,
        shape: tuple[int | None, ...],
        within: tuple[float, float] = (-np.inf, np.inf),
    ) -> Array:
        """An array of one of NumPy's ``kinds``. None in its ``shape`` stands for any length."""
        member = BytesIO(content := self._archive.read(f"{name}.npy"))
        npy.read_magic(member)
        found, by_column, dtype = npy.read_array_header_1_0(member)
        fits = all(wanted in (None, length) for wanted, length in zip(shape, found, strict=True))
        require(dtype.kind in kinds and fits, f"{name} has the wrong type or size")
        values = np.ndarray(found, dtype, content, member.tell(), order="F" if by_column else "C")
        require(within[0] <= values.min() and values.max() <= within[1], f"{name} is out of range")
        return values.astype(np.int32 if dtype.kind in "iu" else dtype.type)


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    """Whatever goes wrong while it is open is reported as damage to the file."""
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    if not _begins_as_saved(path):
        raise ValueError(
            f"{path} does not hold saved matches, as matches.save and linkcorr calibrate write them"
        )
    try:
        with ZipFile(path) as zipped:
            members = zipped.infolist()
            sizes = sum(max(x.file_size, x.compress_size) for x in members)
            require(sizes <= path.stat().st_size, "it claims to hold more than its size allows")
            require(all(x.compress_type == ZIP_STORED for x in members), "it is compressed")
            archive = Archive(zipped)
            if (version := archive.header["version"]) <= VERSION:
                require(version == VERSION, f"there is no version {version}")
                yield archive
                return
    except MemoryError:
        raise
    except Exception as error:  # a damaged file raises many kinds
        raise ValueError(
            f"{path} is damaged or incomplete ({str(error)[:200] or 'it ends early'}); "
            "copy it again, or calibrate and save anew"
        ) from None
    raise ValueError(
        f"{path} was saved by a later release, in version {version} of the format, and this one "
        f"reads up to version {VERSION}; upgrade linkcorr"
    )


def require(condition: object, fault: str) -> None:
    """For what must hold of an `opened` file."""
    if not condition:
        raise ValueError(fault)
