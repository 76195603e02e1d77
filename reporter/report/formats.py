"""The formats in which a report can be built."""

from collections.abc import Iterable

from reporter.errors import InputError, suggestion

RESULTS = "results.json"
FILE_NAMES = {
    "pdf": "report.pdf",
    "html": "report.html",
    "docx": "report.docx",
    "manuscript": "manuscript.docx",
    "csv": "results.csv",
    "xlsx": "results.xlsx",
    "json": RESULTS,
}
FIGURES = "figures"  # the one format that is many files
FORMATS = (*FILE_NAMES, FIGURES)
DEFAULT_FORMATS = ("pdf", "html", "csv", "json")
ILLUSTRATED = {"pdf", "html", "docx", "manuscript", FIGURES}
EDITABLE = (FILE_NAMES["docx"], FILE_NAMES["manuscript"])


def checked_formats(formats: str | Iterable[str]) -> tuple[str, ...]:
    lists = [formats] if isinstance(formats, str) else formats
    chosen = tuple(name.strip().lower() for text in lists for name in text.split(","))
    for name in chosen:
        if name not in FORMATS:
            raise InputError(f"'{name}' is not a format. {suggestion(name, FORMATS)}")
    return chosen
