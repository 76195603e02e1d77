"""The manifest of a built report: the hash of everything that went in and came out."""

import hashlib
import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

from pydantic import StringConstraints

from reporter.errors import InputError
from reporter.protocol.plan import digest
from reporter.report.formats import FIGURES, FILE_NAMES, RESULTS
from reporter.report.ingredients import library_versions
from reporter.results.assessment import Assessment
from reporter.spec.base import Section

MANIFEST = "manifest.json"
MANIFEST_FORMAT = 2
AS_BUILT = ".as-built"  # in the name of a copy that lies beside its original
_TEMPLATE_SUFFIXES = (".html", ".css", ".svg", ".txt")

# A bare name, so that a manifest cannot point outside its folder.
FileName = Annotated[str, StringConstraints(pattern=r"^[^/\\\x00]*[^/\\\x00.][^/\\\x00]*$")]


def is_figure(name: str) -> bool:
    return bool(re.fullmatch(r"(manuscript-)?figure-s?\d+-[a-z0-9-]+\.(pdf|svg|png|tiff)", name))


def formats_among(names: Collection[str]) -> list[str]:
    """The formats that were built. An archive adds SVG figures, so those do not count."""
    formats = [each for each, name in FILE_NAMES.items() if name in names]
    has_figures = any(is_figure(name) and not name.endswith(".svg") for name in names)
    return [*formats, FIGURES] if has_figures else formats


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def content_with_hash(path: Path, expected: str | None) -> bytes | None:
    """Read a file as it was written, or give None. Git may have converted its line ends since."""
    if not path.is_file():
        return None
    if sha256(stored := path.read_bytes()) == expected:
        return stored
    unix = stored.replace(b"\r\n", b"\n")
    return next((f for f in (unix, unix.replace(b"\n", b"\r\n")) if sha256(f) == expected), None)


class Manifest(Section):
    """A report's manifest. Only the keys given are written, so that an old one keeps its seal."""

    format: int
    fingerprint: str
    spec: FileName
    lock: FileName
    logo: FileName | None = None
    files: dict[FileName, str]
    templates: dict[FileName, str] = {}  # noqa: RUF012  # by page: the hash of its house templates
    data: dict[str, Any]
    versions: dict[str, str]

    @classmethod
    def of(
        cls, built: Assessment, files: dict[str, bytes], copies: dict[str, str], house: Path | None
    ) -> "Manifest":
        """List a report's files. `copies` names its spec, lock and logo; `house` has templates."""
        keys: dict[str, Any] = dict(copies)
        if house and (pages := [FILE_NAMES[f] for f in ("pdf", "html") if FILE_NAMES[f] in files]):
            keys["templates"] = dict.fromkeys(pages, templates_hash(house))
        return cls(
            format=MANIFEST_FORMAT,
            fingerprint=built.fingerprint,
            files={name: sha256(files[name]) for name in sorted(files)},
            data=built.provenance["data"],
            versions=built.provenance["versions"] | library_versions(formats_among(files)),
            **keys,
        )

    @property
    def seal(self) -> str:
        """One hash for the whole report, to be quoted to its reader by another route."""
        return digest(self.model_dump(exclude_unset=True))

    def to_bytes(self) -> bytes:
        content = self.model_dump(exclude_unset=True) | {"seal": self.seal}
        return (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode()

    def content(self, folder: Path, name: str) -> bytes | None:
        return content_with_hash(folder / name, self.files.get(name))

    def is_intact(self, folder: Path, name: str) -> bool:
        return self.content(folder, name) is not None


def holds_report(folder: Path) -> bool:
    """Tell whether a folder has a report's manifest or results, intact or not."""
    return (folder / MANIFEST).exists() or (folder / RESULTS).exists()


def listed_in(folder: Path) -> Manifest | None:
    """The folder's manifest if it is one of ours, edited or not."""
    if not (folder / MANIFEST).is_file():
        return None
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
        if "seal" not in stored or stored["format"] <= MANIFEST_FORMAT:
            return Manifest.model_validate({k: v for k, v in stored.items() if k != "seal"})
    except (ValueError, AttributeError, KeyError, TypeError):
        return None
    raise InputError(f"{MANIFEST} is from a later release. Upgrade reporter.")


def read_manifest(folder: Path) -> Manifest | None:
    """The folder's manifest, or None if it is missing or not as it was written."""
    if not (manifest := listed_in(folder)):
        return None
    is_intact = manifest.to_bytes() == (folder / MANIFEST).read_bytes().replace(b"\r\n", b"\n")
    return manifest if is_intact else None


def templates_hash(folder: Path) -> str:
    files = (p for p in folder.rglob("*") if p.is_file() and p.suffix in _TEMPLATE_SUFFIXES)
    named = ((path.relative_to(folder).as_posix(), path) for path in files)
    used = ((name, path) for name, path in named if "/." not in f"/{name}")
    return digest({name: sha256(path.read_bytes().replace(b"\r\n", b"\n")) for name, path in used})
