"""The shipped examples."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from reporter.errors import InputError, suggestion
from reporter.files import write_files
from reporter.protocol.comparing import spec_changes
from reporter.protocol.store import LOCK_SUFFIX, lock_path, read_lock
from reporter.report.formats import DEFAULT_FORMATS
from reporter.spec.loader import spec_from_text
from reporter.workflow.analysing import analyse
from reporter.workflow.output.publishing import check_destination, render
from reporter.workflow.plan.locking import amend, lock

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


def run_earlier_reviews(name: str, spec: Path) -> Iterator[Path]:
    """Build the reviews that lead up to an example's last, each as its spec then stood."""
    if spec.with_suffix(LOCK_SUFFIX).exists():  # they have been run
        return
    earlier = (file for file in (_EXAMPLES / name).iterdir() if file.name.startswith("spec-"))
    for file in sorted(earlier, key=lambda file: file.name):
        stood = spec_from_text(file.read_bytes(), spec.absolute()).with_origin(is_file=True)
        if (plan := read_lock(lock_path(stood)).plan) and spec_changes(plan, stood):
            amend(stood, reason="A new version of the model", author="demo")
        lock(stood, author="demo")
        results = analyse(stood)
        render(results, spec.parent / str(results.period), formats="html")
        yield spec.parent / str(results.period)
