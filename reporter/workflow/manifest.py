"""The manifest of a built report: the hash of everything that went in and came out."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import StringConstraints, ValidationError

from reporter.plan.model import digest
from reporter.spec.base import Section

MANIFEST = "manifest.json"
MANIFEST_FORMAT = 1

# A bare name, so that a manifest cannot point outside its folder.
FileName = Annotated[str, StringConstraints(pattern=r"^[^/\\\x00]*[^/\\\x00.][^/\\\x00]*$")]


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Manifest(Section):
    format: int = MANIFEST_FORMAT
    fingerprint: str
    spec: FileName
    lock: FileName
    files: dict[FileName, str]
    data: dict[str, Any]
    versions: dict[str, str]

    @property
    def seal(self) -> str:
        """One hash for the whole report, to be quoted to its reader by another route."""
        return digest(self.model_dump())

    def to_bytes(self) -> bytes:
        content = self.model_dump() | {"seal": self.seal}
        return (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode()

    def is_intact(self, folder: Path, name: str) -> bool:
        path = folder / name
        return path.is_file() and sha256(path.read_bytes()) == self.files.get(name)


def read_manifest(folder: Path) -> Manifest | None:
    """None if there is no manifest, or it is not exactly as it was written."""
    if not (folder / MANIFEST).is_file():
        return None
    content = (folder / MANIFEST).read_bytes()
    try:
        stored = json.loads(content)
        manifest = Manifest.model_validate({k: v for k, v in stored.items() if k != "seal"})
    except (ValueError, AttributeError, ValidationError):
        return None
    return manifest if manifest.to_bytes() == content else None
