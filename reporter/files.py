"""Writing a folder's files all together or not at all."""

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from reporter.errors import InputError

_WAIT_SECONDS = 120
_BUSY, _STAGING = ".reporter.busy", ".reporter.writing-"

AnyPath = str | os.PathLike[str]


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


def check_is_folder(path: Path) -> None:
    """Refuse a file where a folder is, or is to be made."""
    if path.is_file():
        raise InputError(f"{path} is a file, not a folder. Write elsewhere with -o.")


@contextmanager
def reserved(folder: Path) -> Iterator[None]:
    """Keep every other command from writing to a folder."""
    from filelock import FileLock

    check_is_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # Open to all, so that what a killed run leaves cannot shut out another user.
        held = FileLock(folder / _BUSY, timeout=_WAIT_SECONDS, mode=0o666).acquire()
    except TimeoutError:
        raise InputError(f"{folder}: in use by another command. Try again.") from None
    with held:
        try:
            for staging in folder.glob(_STAGING + "[0-9a-f]" * 16):
                _finish(folder, staging)
            yield
        finally:
            with suppress(OSError):  # on Windows the release removes it
                (folder / _BUSY).unlink()


def _finish(folder: Path, staging: Path) -> None:
    """Clear up after a killed run. Once it has moved a file, all its new ones are whole."""
    with suppress(OSError):
        if (staging / "old").is_dir() and any(staging.glob("new/*")):
            for mark in staging.glob("remove/*"):
                (folder / mark.name).unlink(missing_ok=True)
            for file in staging.glob("new/*"):
                file.replace(folder / file.name)
        shutil.rmtree(staging)


def replace_files(folder: Path, files: Mapping[str, bytes], remove: Collection[str] = ()) -> None:
    """Write and remove files in a folder that has been reserved."""
    # Not a TemporaryDirectory: on Windows, files keep its private ACL when they are moved out.
    staging = folder / f"{_STAGING}{secrets.token_hex(8)}"
    try:
        for part in ("new", "remove"):
            (staging / part).mkdir(parents=True)
        for name in remove:
            (staging / "remove" / name).touch()
        for name, content in files.items():
            if (folder / name).is_dir():
                raise IsADirectoryError(0, "A folder has this name", str(folder / name))
            with (staging / "new" / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        with _signals_deferred():
            _swap(folder, staging, list(files), list(remove))
            shutil.rmtree(staging, ignore_errors=True)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _swap(folder: Path, staging: Path, written: list[str], removed: list[str]) -> None:
    moves = [(staging / "new" / name, folder / name) for name in written]
    if len(written + removed) > 1:  # one file is replaced in one step
        (staging / "old").mkdir()
        earlier = [folder / name for name in removed + written]
        moves[:0] = [(path, staging / "old" / path.name) for path in earlier if path.exists()]
    for done, (source, target) in enumerate(moves):
        try:
            source.replace(target)
        except OSError as error:
            for before, after in reversed(moves[:done]):
                after.replace(before)
            raise InputError(
                f"{folder / target.name} cannot be replaced ({error.strerror}). If another "
                "program has it open, close it. Nothing was changed."
            ) from None


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    with file_errors(), reserved(folder):
        replace_files(folder, files)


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
