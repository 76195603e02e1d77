"""A signed PDF: the bytes that were built, followed by signatures and nothing else."""

import hashlib
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from reporter.errors import missing_extra

# What a signature covers is always written in the clear, whichever program signed.
_SIGNATURE = re.compile(rb"/ByteRange\s*\[\s*0\s")
_END_OF_FILE = re.compile(rb"%%EOF\n")


class Edited(Exception):
    """A PDF has more than signatures added. The message continues a sentence about the file."""


class Signature(NamedTuple):
    role: str | None  # None if it is on no line of the sign-off table
    name: str
    time: datetime  # by the signer's clock
    certificates: tuple[bytes, ...]  # as DER, the signer's first

    def __str__(self) -> str:
        role = f"as “{self.role}”" if self.role else "outside the sign-off table"
        return f"signed by {self.name} {role} on {clock_time(self.time)}"


class SignedPdf(NamedTuple):
    built: bytes
    content: bytes
    signatures: list[Signature]
    unsigned_roles: list[str]


def clock_time(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y, %H:%M:%S} UTC"


def is_signed(path: Path) -> bool:
    """Whether a file is a PDF with a signature, sound or not."""
    is_pdf = path.suffix.lower() == ".pdf" and path.is_file()
    return is_pdf and bool(_SIGNATURE.search(path.read_bytes()))


@contextmanager
def needing_pyhanko(purpose: str) -> Iterator[None]:
    """Import what needs the extra, or say how to install it."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "DSA is deprecated")  # pyHanko imports it
            yield
    except ModuleNotFoundError:
        raise missing_extra(purpose, "sign") from None


def read_signed(path: Path, sha256: str) -> SignedPdf:
    """Read a signed PDF whose hash was `sha256` when it was built, or raise Edited."""
    content = path.read_bytes()
    built = _start_with_hash(content, sha256)
    # Without pyHanko the additions could be anything, so the file can neither pass nor fail.
    with needing_pyhanko(f"{path} seems to be signed. Checking what was added to it"):
        from reporter.workflow.signing.examining import examine
    return examine(built, content)


def _start_with_hash(content: bytes, sha256: str) -> bytes:
    so_far, start = hashlib.sha256(), 0
    for end in _END_OF_FILE.finditer(content):
        so_far.update(content[start : (start := end.end())])
        if so_far.hexdigest() == sha256:
            return content[:start]
    raise Edited("it does not begin with the bytes that were built")
