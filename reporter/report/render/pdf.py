"""The PDF, set by WeasyPrint in a second process."""

import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from reporter.errors import InputError
from reporter.report.render.worker import TYPESETTER, Worker, started
from reporter.wording import listed

_NO_PANGO = (
    "No PDF was written, because WeasyPrint could not load Pango. Install it and build again. "
    "Linux: `apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0`, or `dnf install "
    "pango`. macOS: `brew install pango` and, if your Python is not Homebrew’s, `export "
    'DYLD_FALLBACK_LIBRARY_PATH="$(brew --prefix)/lib"`. Windows: install MSYS2, run `pacman -S '
    "mingw-w64-ucrt-x86_64-pango` in it, and set WEASYPRINT_DLL_DIRECTORIES to its ucrt64\\bin "
    "folder. The loader said: {error}"
)
_CJK = {"CJK", "HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH"}


class Typesetting:
    """The caller's side of `typesetter`, which gives the order of the messages."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def unavailable(self) -> str | None:
        """Why no PDF can be set on this machine."""
        outcome, error = self._answer()
        return _NO_PANGO.format(error=error) if outcome == "no_pango" else None

    def add_files(self, by_url: Mapping[str, bytes]) -> None:
        self._worker.send(by_url)

    def fits(self, page: str) -> bool:
        """Whether this version of page one stays on one page."""
        self._worker.send((page, None))
        return bool(self._answer()[1])

    def begin(self, page: str, whole_fonts: bool) -> None:
        self._worker.send((page, {"full_fonts": whole_fonts}))

    def result(self) -> tuple[bytes, list[str]]:
        """Wait for the PDF, and give it with any warnings."""
        pdf, missing = self._answer()[1]
        return pdf, [_font_advice(missing)] if missing else []

    def _answer(self) -> tuple[str, Any]:
        try:
            outcome, content = self._worker.receive()
        except ChildProcessError as cause:
            raise InputError(
                f"The PDF could not be set: {cause}. Check any logo and templates, or build with "
                "--format html,csv."
            ) from None
        if outcome == "refused":
            raise InputError(
                f"A template or logo refers to something outside the report ({content[:200]}). "
                "Nothing is fetched: embed it as a data: URL."
            )
        return outcome, content


@contextmanager
def typesetting() -> Iterator[Typesetting]:
    with started(TYPESETTER) as worker:
        yield Typesetting(worker)


def _font_for(character: str) -> str:
    script = unicodedata.name(character, "").partition(" ")[0]
    if script in _CJK:
        return "Noto Sans CJK"
    is_letter = script and unicodedata.category(character)[0] in "LM"
    return f"Noto Sans {script.title()}" if is_letter else "Noto Sans Symbols 2"


def _font_advice(missing: str) -> str:
    fonts = sorted(set(map(_font_for, missing)))
    characters = [f"{character} (U+{ord(character):04X})" for character in missing]
    return (
        f"No installed font has {listed(characters)}. The PDF shows boxes in their place and is "
        f"not valid PDF/A. Install {' and '.join(fonts)} (on Debian and Ubuntu, the packages "
        "fonts-noto-core and fonts-noto-cjk) and build again."
    )
