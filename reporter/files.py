"""Writing files so that a failure leaves the earlier ones whole."""

import os
import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path


def write_files(folder: Path, files: Mapping[str, bytes], remove: tuple[str, ...] = ()) -> None:
    """Write all of `files` into `folder`, or none; then delete the names in `remove`."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
        for name, content in files.items():
            if (folder / name).is_dir():
                raise IsADirectoryError(0, "A folder has this name", str(folder / name))
            with Path(staging, name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        with _uninterrupted():
            for name in files:
                Path(staging, name).replace(folder / name)
            for name in remove:
                (folder / name).unlink(missing_ok=True)


def write_file(path: Path, content: bytes) -> None:
    write_files(path.parent, {path.name: content})


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C for the instant in which old and new files are mixed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
