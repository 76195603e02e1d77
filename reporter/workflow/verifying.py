"""Checking a built report: its files, its timestamps and, given the data, its numbers."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import isclose
from os import PathLike
from pathlib import Path
from typing import Any

from reporter.analysis.assess import assess
from reporter.analysis.findings import RESULTS_FORMAT, Findings, Subject
from reporter.analysis.layout import lay_out
from reporter.analysis.table import Row
from reporter.data.cohort import Cohort
from reporter.data.reading import Source, read_cohort
from reporter.errors import InputError
from reporter.plan.fixing import data_changes, spec_changes
from reporter.plan.history import Lock
from reporter.report.outputs import report_files
from reporter.spec.loader import load_spec
from reporter.spec.model import Spec
from reporter.version import VERSION
from reporter.workflow.analysing import complete
from reporter.workflow.manifest import MANIFEST, Manifest, read_manifest, sha256
from reporter.workflow.publishing import FILE_NAMES, RESULTS

# Two machines may round a logarithm differently, and a fit then stops a hair elsewhere.
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-7, 1e-12


@dataclass
class Verification:
    checked: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.faults


def verify(
    folder: str | PathLike[str],
    data: Source | None = None,
    *,
    outcomes: Source | None = None,
    certificate: str | PathLike[str] | None = None,
) -> Verification:
    """Check a built report. With `data`, recompute every number; with a PEM `certificate`,
    check the lock's timestamps against it."""
    outcome, folder = Verification(), Path(folder)
    if outcomes is not None and data is None:
        raise InputError("--outcomes is joined to the predictions. Give --data as well.")
    if not (opened := _open(folder, outcome)):
        return outcome
    manifest, findings = opened
    _check_timestamps(findings.lock, certificate, outcome)
    if data is not None:
        _check_numbers(findings, data, outcomes, outcome)
    if outcome.passed:
        outcome.checked.append(f"Report seal: {manifest.seal}")
    return outcome


def open_report(folder: Path) -> tuple[Manifest, Findings]:
    """A built report, refused unless its files are as they were written."""
    outcome = Verification()
    if (opened := _open(folder, outcome)) and outcome.passed:
        return opened
    raise InputError(
        "\n  ".join([f"{folder}: the report is not intact. Build it again.", *outcome.faults])
    )


def _open(folder: Path, outcome: Verification) -> tuple[Manifest, Findings] | None:
    if not any((folder / name).exists() for name in (MANIFEST, RESULTS)):
        raise InputError(f"{folder}: no report here. Give the folder that `reporter build` wrote.")
    if not (manifest := read_manifest(folder)):
        outcome.faults.append(f"{MANIFEST} is missing or was edited")
        return None
    for name in sorted({*manifest.files, *FILE_NAMES.values()}):
        if name not in manifest.files and (folder / name).exists():
            outcome.faults.append(f"{name} is not part of this build")
        elif name in manifest.files and not manifest.is_intact(folder, name):
            outcome.faults.append(
                f"{name} {'was edited' if (folder / name).exists() else 'is missing'}"
            )
    if outcome.passed:
        outcome.checked.append(f"All {len(manifest.files)} files match the manifest.")
    try:
        stored = json.loads((folder / RESULTS).read_bytes())
        if stored["format"] != RESULTS_FORMAT:
            raise InputError(f"{RESULTS} is from a later release. Upgrade reporter.")
        lock = Lock.parse((folder / manifest.lock).read_bytes(), manifest.lock)
        findings = Findings.from_dict(stored, load_spec(folder / manifest.spec), lock)
        faults = list(_inconsistencies(findings, stored, manifest, folder))
    except (OSError, ValueError, KeyError, TypeError) as error:
        outcome.faults.append(f"the report cannot be read back: {error}")
        return None
    outcome.faults += faults
    if not faults:
        outcome.checked.append(f"The spec, history and results agree. Status: {findings.status}.")
    return manifest, findings


def _inconsistencies(
    findings: Findings, stored: dict[str, Any], manifest: Manifest, folder: Path
) -> Iterator[str]:
    """What a changed file would still show if the manifest had been rewritten to match."""
    lock, csv = findings.lock, FILE_NAMES["csv"]
    for change in spec_changes(findings.plan, findings.spec):
        yield f"{manifest.spec} is not the plan that was run: {change}"
    if findings.status != "exploratory" and (lock.plan, lock.status) != (
        findings.plan,
        findings.status,
    ):
        yield f"the plan or status in {RESULTS} is not that of {manifest.lock}"
    if stored["prespecification"] != findings.prespecification():
        yield f"the history in {RESULTS} is not that of {manifest.lock}"
    if (manifest.fingerprint, manifest.data) != (findings.fingerprint, findings.provenance["data"]):
        yield f"{MANIFEST} is for another plan or other data"
    if manifest.data.get("outcomes") not in {entry.outcomes for entry in lock.readings}:
        yield f"{manifest.lock} does not record that these outcomes were read"
    is_same_release = manifest.versions.get("reporter") == VERSION
    if is_same_release and csv in manifest.files:
        files, _ = report_files(findings, ("csv",), None)
        if sha256(files[csv]) != manifest.files[csv]:
            yield f"{csv} and {RESULTS} differ"


def _check_timestamps(
    lock: Lock, certificate: str | PathLike[str] | None, outcome: Verification
) -> None:
    stamps = [entry for entry in lock.entries if entry.token]
    if certificate is None:
        if stamps:
            outcome.checked.append("Timestamps were not checked: give --certificate to do so.")
        return
    from reporter.plan.timestamp import read_certificates, timestamp_fault

    roots = read_certificates(Path(certificate))
    if not lock.timestamp:
        outcome.faults.append("the plan in force has no timestamp")
    for entry in stamps:
        if fault := timestamp_fault(entry, roots):
            outcome.faults.append(f"the timestamp of {entry.certified_time} does not hold: {fault}")
        else:
            outcome.checked.append(f"The timestamp of {entry.certified_time} holds.")


def _check_numbers(
    stored: Findings, data: Source, outcomes: Source | None, outcome: Verification
) -> None:
    spec, plan = stored.spec, stored.plan
    if outcomes is None and spec.data.outcomes and isinstance(data, str | PathLike):
        outcomes = Path(data).with_name(spec.data.outcomes)

    def read(like: Spec) -> Cohort:
        return read_cohort(like, data, outcomes)

    cohort = read(spec)
    faults = [f"not the data that were locked: {c}" for c in data_changes(plan, cohort.predictions)]
    if cohort.digest != stored.provenance["data"]["outcomes"]:
        faults.append("not the outcomes that the report was built on")
    try:
        subject, layout = (
            Subject(spec, plan, stored.lock, stored.status),
            lay_out(spec, plan, cohort),
        )
        del cohort  # the layout has sorted copies of its arrays
        fresh = complete(assess(subject, layout), read)
        faults += _differences(stored, fresh)
    except InputError as error:
        faults.append(str(error))
    outcome.faults += faults
    if not faults:
        outcome.checked.append(f"All {len(stored.table):,} results were recomputed and agree.")


def _differences(stored: Findings, fresh: Findings) -> Iterator[str]:
    for row in stored.table:
        again = fresh.table.find(row.metric, row.key) or Row(*row[:8])
        for name in ("estimate", "se", "lower", "upper"):
            if not _agree(was := getattr(row, name), now := getattr(again, name)):
                yield f"{_label(row)}: {name} is {was} in the report and {now} from the data"
                break
    parts: dict[str, Callable[[Findings], Any]] = {
        "row counts": lambda f: (f.flow.received, f.flow.excluded, f.flow.analysed),
        "verdicts": lambda f: [v.verdict for v in (*f.criteria, *f.original_criteria)],
    }
    # A later release may add metrics, and word or draw things differently.
    if stored.provenance["versions"]["reporter"] == VERSION:
        parts["criteria"] = lambda f: (f.criteria, f.original_criteria)
        parts |= {"figures' data": lambda f: f.series, "caveats": lambda f: f.caveats}
        for row in fresh.table:
            if not stored.table.find(row.metric, row.key):
                yield f"{_label(row)}: missing from the report"
    for name, part in parts.items():
        if not _agree(part(stored), part(fresh)):
            yield f"the {name} differ"


def _agree(first: Any, second: Any) -> bool:
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(_agree, first, second))
    if isinstance(first, float) and isinstance(second, float):
        return isclose(first, second, rel_tol=_RELATIVE_TOLERANCE, abs_tol=_ABSOLUTE_TOLERANCE)
    return bool(first == second)


def _label(row: Row) -> str:
    where = ", ".join(f"{k} {v}" for k, v in row.key._asdict().items() if v is not None)
    return f"{row.metric} ({where})"
