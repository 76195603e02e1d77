"""The lock file beside the spec."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from reporter.errors import InputError
from reporter.files import replace_files, reserved
from reporter.protocol.history import Lock
from reporter.protocol.plan import digest
from reporter.spec.model import Spec

LOCK_SUFFIX = ".lock.json"


def lock_path(spec: Spec) -> Path:
    path = spec.origin.path.with_name(spec.origin.path.stem + LOCK_SUFFIX)
    if spec.origin.is_file:
        return path
    # Release 0.1.0 gave every spec that was made in Python the one name.
    with suppress(InputError):
        if (plan := read_lock(path).plan) and plan.protocol.settings["title"] == spec.title:
            return path
    words = re.findall(r"[a-z0-9]+", spec.title[:40].lower())
    return path.with_name("-".join([*words, digest(spec.title)[:6]]) + LOCK_SUFFIX)


def read_lock(path: Path) -> Lock:
    """Read the history so far, which is empty if there is no file."""
    return Lock.parse(path.read_bytes(), path.name) if path.exists() else Lock()


def update_lock(path: Path, extend: Callable[[Lock], Lock]) -> Lock:
    """Read, extend and replace the file, one process at a time."""
    with reserved(path.parent):
        before = read_lock(path)
        after = extend(before)
        if after != before:
            replace_files(path.parent, {path.name: after.to_bytes()})
        return after
