"""Writing files whole or not at all."""

import os
import signal
import stat
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from linkcorr.common.review_files import spare_review_sheet

ENDING_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
"""Ctrl-C, termination and a hang-up, which Windows does not have."""


def write_all(files: Mapping[Path, bytes], *, may_replace_review: bool = False) -> None:
    """Write every file beside its destination, and only then move them all into place.

    A file that is replaced keeps its permissions, since it may hold personal data. A review sheet
    is replaced only by the screen that keeps it.
    """
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}.draft") for path in files}
    for path in files:
        if path.is_dir():
            raise ValueError(f"{path} is a folder, where a file is to be written")
        if not may_replace_review:
            spare_review_sheet(path)
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        for path, content in files.items():
            _write_draft(drafts[path], content, replacing=path)
        with _uninterrupted():
            for path, draft in drafts.items():
                draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def write_new(path: Path, content: bytes) -> None:
    """Write a file whose name is not taken, even if another program takes it at the same time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(exist_ok=False)
    try:
        write_all({path: content})
    except BaseException:
        path.unlink()
        raise


def _write_draft(draft: Path, content: bytes, *, replacing: Path) -> None:
    if not replacing.exists():
        draft.write_bytes(content)
        return
    draft.touch(mode=0o600)  # private from the start
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # or a power cut could leave neither the old file nor the new
    draft.chmod(stat.S_IMODE(replacing.stat().st_mode))


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignore the signals that end a program, for the moment that it takes to rename the files."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    signals = ENDING_SIGNALS if in_main_thread else []
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in signals}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
