"""What a report's files are made with, besides the results."""

from base64 import b64decode
from collections.abc import Iterable
from importlib.metadata import version
from mimetypes import guess_extension

from reporter.report.look import logo_url
from reporter.spec.model import Spec

_OF_FIGURES = ("fonttools", "matplotlib", "pillow")
_OF_PAGES = (*_OF_FIGURES, "jinja2")
_OF_WORD = (*_OF_FIGURES, "lxml", "python-docx")
_LIBRARIES = {
    "pdf": (*_OF_PAGES, "pydyf", "weasyprint"),
    "html": _OF_PAGES,
    "docx": _OF_WORD,
    "manuscript": _OF_WORD,
    "figures": _OF_FIGURES,
    "xlsx": ("xlsxwriter",),
}


def library_versions(formats: Iterable[str]) -> dict[str, str]:
    names = {library for extension in formats for library in _LIBRARIES.get(extension, ())}
    return {name: version(name) for name in sorted(names)}


def logo_file(spec: Spec) -> tuple[str, bytes] | None:
    """The logo as the pages hold it, without the original's metadata; and a name for it."""
    if not (url := logo_url(spec)):
        return None
    media_type, _, content = url.removeprefix("data:").partition(";base64,")
    return f"logo-as-built{guess_extension(media_type)}", b64decode(content)
