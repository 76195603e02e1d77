"""Writing a folder's files all together or not at all."""

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from reporter.errors import InputError

_WAIT_SECONDS = 120
_STAGING = ".reporter.writing-"


@contextmanager
def file_errors() -> Iterator[None]:
    """Raise the system's refusal of a path as an InputError. It also serves as a decorator."""
    try:
        yield
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise InputError(
            f"{place}{error.strerror or error}. Check the path, its permissions and the free "
            "space. Any earlier report is unchanged."
        ) from error


class Folder:
    """A folder that, within `with`, no other command writes to."""

    def __init__(self, path: Path) -> None:
        from filelock import FileLock

        self.path, self._busy = path, path / ".reporter.busy"
        # Open to all, so that what a killed run leaves cannot shut out another user.
        self._mutex = FileLock(self._busy, timeout=_WAIT_SECONDS, mode=0o666)

    @file_errors()
    def __enter__(self) -> Self:
        if self.path.is_file():
            raise InputError(f"{self.path} is a file, not a folder. Write elsewhere with -o.")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            self._mutex.acquire()
        except TimeoutError:
            raise InputError(f"{self.path}: in use by another command. Try again.") from None
        for staging in self.path.glob(_STAGING + "[0-9a-f]" * 16):
            with suppress(OSError):
                self._finish(staging)
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # on Windows the release removes it
            self._busy.unlink()
        self._mutex.release()

    def _finish(self, staging: Path) -> None:
        """Clear up after a killed run. Once it has moved a file, all its new ones are whole."""
        if (staging / "old").is_dir() and any(staging.glob("new/*")):
            for mark in staging.glob("remove/*"):
                (self.path / mark.name).unlink(missing_ok=True)
            for file in staging.glob("new/*"):
                file.replace(self.path / file.name)
        shutil.rmtree(staging)

    @file_errors()
    def write(self, files: Mapping[str, bytes], remove: Collection[str] = ()) -> None:
        # Not a TemporaryDirectory: on Windows, files keep its private ACL when they are moved out.
        staging = self.path / f"{_STAGING}{secrets.token_hex(8)}"
        try:
            for part in ("new", "remove"):
                (staging / part).mkdir(parents=True)
            for name in remove:
                (staging / "remove" / name).touch()
            for name, content in files.items():
                if (self.path / name).is_dir():
                    raise IsADirectoryError(0, "A folder has this name", str(self.path / name))
                with (staging / "new" / name).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            with _signals_deferred():
                self._swap(staging, list(files), list(remove))
                shutil.rmtree(staging, ignore_errors=True)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _swap(self, staging: Path, written: list[str], removed: list[str]) -> None:
        moves = [(staging / "new" / name, self.path / name) for name in written]
        if len(written + removed) > 1:  # one file is replaced in one step
            (staging / "old").mkdir()
            earlier = [self.path / name for name in removed + written]
            moves[:0] = [(path, staging / "old" / path.name) for path in earlier if path.exists()]
        for done, (source, target) in enumerate(moves):
            try:
                source.replace(target)
            except OSError as error:
                for before, after in reversed(moves[:done]):
                    after.replace(before)
                raise InputError(
                    f"{self.path / target.name} cannot be replaced ({error.strerror}). If another "
                    "program has it open, close it. Nothing was changed."
                ) from None


def write_files(path: Path, files: Mapping[str, bytes]) -> None:
    with Folder(path) as folder:
        folder.write(files)


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Hold back Ctrl-C and SIGTERM for the instant in which old and new files are mixed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    handlers = {
        number: signal.signal(number, lambda caught, _: held.append(caught))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        if held:
            signal.raise_signal(held[0])
