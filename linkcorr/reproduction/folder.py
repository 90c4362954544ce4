"""A folder of results. linkcorr lists the files that it writes there, and replaces no others."""

import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from linkcorr.common.output import write_all

MANIFEST = ".linkcorr-files"
"""One name a line, relative to the folder. Every later release must read this format."""


def new_folder(parent: Path = Path("runs")) -> Path:
    """A name under ``parent`` that no other run has."""
    stem = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}"
    folder, number = parent / stem, 1
    while folder.exists():
        number += 1
        folder = parent / f"{stem}-{number}"
    return folder


def own_files(out: Path, wanted: Iterable[str]) -> set[str]:
    """The files that are ours once ``wanted`` are written. None of those may be someone else's."""
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise ValueError(f"cannot write to {out}: {nearest} is not a writable folder")
    manifest = out / MANIFEST
    ours = set(manifest.read_text(encoding="utf-8").splitlines()) if manifest.exists() else set()
    for name in wanted:
        if name not in ours and os.path.lexists(out / name):
            raise ValueError(
                f"{out / name} was not written by linkcorr; move it, or choose another folder"
            )
        ours.add(name)
    return ours


def publish(out: Path, files: Mapping[str, bytes]) -> None:
    """Write all the files into ``out`` and list them, or else write none."""
    listed = "".join(f"{name}\n" for name in sorted(own_files(out, files)))
    contents = {**files, MANIFEST: listed.encode()}
    write_all({out / name: content for name, content in contents.items()})
