"""The shipped examples."""

from importlib.resources import files
from pathlib import Path

from reporter.errors import InputError, suggestion
from reporter.files import write_files
from reporter.report.formats import DEFAULT_FORMATS
from reporter.spec.loader import spec_from_text
from reporter.workflow.output.publishing import check_destination

DEMOS = (
    "recurrence",
    "readmission",
    "loans",
    "claims",
    "kidney",
    "implants",
    "triage",
    "review",
    "falls",
)


def copy_demo(name: str, folder: Path) -> Path:
    """Copy an example into `folder`, and give the path of its spec."""
    if name not in DEMOS:
        raise InputError(f"There is no demo called '{name}'. {suggestion(name, DEMOS)}")
    example = files("reporter.specs") / name
    contents = {item.name: item.read_bytes() for item in example.iterdir() if item.is_file()}
    for file, content in contents.items():
        if (folder / file).exists() and (folder / file).read_bytes() != content:
            raise InputError(
                f"{folder / file} would be overwritten. Choose another folder with -o."
            )
    spec = spec_from_text(contents["spec.yaml"], folder.absolute() / "spec.yaml")
    check_destination(spec.with_origin(is_file=True), folder, DEFAULT_FORMATS)
    write_files(folder, contents)
    return folder / "spec.yaml"
