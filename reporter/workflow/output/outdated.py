"""What lies in a report's folder from an earlier build, and may show what is now withheld."""

from collections.abc import Collection
from pathlib import Path

from reporter.errors import InputError
from reporter.report.formats import FILE_NAMES
from reporter.spec.model import Spec
from reporter.workflow.output.manifest import is_figure
from reporter.workflow.output.overwriting import is_input, is_ours, loose_files

ARCHIVE, EMAIL = "submission.zip", "report.eml"
_OUTPUTS = (*FILE_NAMES.values(), ARCHIVE, EMAIL)


def outdated_files(
    spec: Spec, folder: Path, settled: Collection[str], has_changed: bool
) -> tuple[list[str], list[str]]:
    """Give the names to remove and warnings, or refuse the build.

    `settled` names the files that the build writes, keeps in its manifest or removes already.
    """
    loose, least = loose_files(folder), spec.privacy.min_cell or 0
    removed, warnings = [], []
    # A build that was killed may have left files in the folder where it wrote them aside.
    for path in sorted([*folder.iterdir(), *folder.glob(".*writing-*/*/*")]):
        entry = loose.get(path.name) if path.parent == folder else None
        is_output = entry is not None or path.name in _OUTPUTS or is_figure(path.name)
        if not is_output or path in map(folder.joinpath, settled) or is_input(spec, path):
            continue
        is_delivery = path.suffix.lower() in (".zip", ".eml")
        if least <= max(entry.min_cell if entry else 0, 1):
            if has_changed and (is_delivery or not entry):
                warnings.append(f"{path} is of an earlier build.")
        elif path.name in (ARCHIVE, EMAIL) and is_ours(path):
            removed.append(path.name)
            warnings.append(f"{path} was removed: it showed counts that are now withheld.")
        elif entry and not is_delivery:
            warnings.append(f"{path} may show counts that this report withholds. Check it.")
        else:
            raise InputError(
                f"{path} shows counts that privacy.min_cell now withholds, or may do. Delete it or "
                "move it out of the folder, and build again."
            )
    return removed, warnings
