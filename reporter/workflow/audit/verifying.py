"""Checking a built report: its files, its timestamps and, given the data, its numbers and pages."""

from pathlib import Path

from reporter.data.reading import Source
from reporter.errors import InputError
from reporter.files import AnyPath, file_errors
from reporter.protocol.history import Lock
from reporter.version import VERSION
from reporter.workflow.audit.opening import Verification, open_report
from reporter.workflow.audit.recomputing import check_numbers
from reporter.workflow.audit.rerendering import check_pages


@file_errors()
def verify(
    folder: AnyPath,
    data: Source | None = None,
    *,
    outcomes: Source | None = None,
    certificate: AnyPath | None = None,
    spec: AnyPath | None = None,
    templates: AnyPath | None = None,
) -> Verification:
    """Check a built report. With `data`, recompute every number and render the pages again; with
    a PEM `certificate`, check the lock's timestamps against it.

    `spec` is needed only for the ids that an eligibility rule lists, and `templates` only for
    pages that were made with them.
    """
    outcome = Verification()
    if outcomes is not None and data is None:
        raise InputError("--outcomes is joined to the predictions. Give --data as well.")
    if not (report := open_report(Path(folder), outcome)):
        return outcome
    _check_timestamps(report.assessment.lock, certificate, outcome)
    if data is not None:
        check_numbers(report, data, outcomes, spec, outcome)
        if report.release == VERSION:
            check_pages(report, None if templates is None else Path(templates), outcome)
    if outcome.passed:
        outcome.checked.append(f"Report seal: {report.manifest.seal}")
    return outcome


def _check_timestamps(lock: Lock, certificate: AnyPath | None, outcome: Verification) -> None:
    stamps = [entry for entry in lock.entries if entry.token]
    if certificate is None:
        if stamps:
            outcome.checked.append("Timestamps were not checked: give --certificate to do so.")
        return
    from reporter.protocol.timestamp import read_certificates, timestamp_fault

    roots = read_certificates(Path(certificate))
    if not lock.timestamp:
        outcome.faults.append("the plan in force has no timestamp")
    for entry in stamps:
        if fault := timestamp_fault(entry, roots):
            outcome.faults.append(f"the timestamp of {entry.certified_time} does not hold: {fault}")
        else:
            outcome.checked.append(f"The timestamp of {entry.certified_time} holds.")
