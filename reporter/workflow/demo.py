"""The shipped examples."""

from importlib.resources import files
from pathlib import Path

from reporter.errors import InputError, suggestion
from reporter.files import write_files
from reporter.report.formats import DEFAULT_FORMATS
from reporter.spec.loader import spec_from_text
from reporter.workflow.output.publishing import check_destination

_EXAMPLES = files("reporter.specs")
DEMOS = sorted(each.name for each in _EXAMPLES.iterdir() if (each / "spec.yaml").is_file())


def copy_demo(name: str, folder: Path) -> Path:
    """Copy an example into `folder`, and give the path of its spec."""
    if name not in DEMOS:
        raise InputError(f"There is no demo called '{name}'. {suggestion(name, DEMOS)}")
    contents = {f.name: f.read_bytes() for f in (_EXAMPLES / name).iterdir() if f.is_file()}
    for file, content in contents.items():
        if (path := folder / file).exists() and path.read_bytes() != content:
            raise InputError(f"{path} would be overwritten. Choose another folder with -o.")
    spec = spec_from_text(contents["spec.yaml"], folder.absolute() / "spec.yaml")
    check_destination(spec.with_origin(is_file=True), folder, DEFAULT_FORMATS)
    write_files(folder, contents)
    return folder / "spec.yaml"
