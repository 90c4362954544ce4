"""Writing files whole or not at all."""

import os
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path


def write_all(files: Mapping[Path, bytes]) -> None:
    """Write every file beside its destination, and only then move them all into place."""
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}.draft") for path in files}
    for path in files:
        if path.is_dir():
            raise ValueError(f"{path} is a folder, where a file is to be written")
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        for path, content in files.items():
            drafts[path].write_bytes(content)
        with _uninterrupted():
            for path, draft in drafts.items():
                draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C and termination for the moment that it takes to rename the files."""
    main = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if main else ()
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in signals}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
