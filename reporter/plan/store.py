"""The lock file beside the spec."""

from collections.abc import Callable
from pathlib import Path

from reporter.errors import InputError
from reporter.files import write_file
from reporter.plan.history import Lock

_WAIT_SECONDS = 120


def lock_path(spec_path: Path) -> Path:
    return spec_path.with_name(f"{spec_path.stem}.lock.json")


def read_lock(path: Path) -> Lock:
    """The history so far; an empty one if there is no file."""
    return Lock.parse(path.read_bytes(), path.name) if path.exists() else Lock()


def update_lock(path: Path, extend: Callable[[Lock], Lock]) -> Lock:
    """Read, extend and replace the file, one process at a time."""
    from filelock import FileLock, Timeout

    try:
        with FileLock(path.with_name(f".{path.name}.busy"), timeout=_WAIT_SECONDS):
            before = read_lock(path)
            after = extend(before)
            if after != before:
                write_file(path, after.to_bytes())
            return after
    except Timeout:
        raise InputError(f"{path.name}: in use by another command. Try again.") from None
