"""The files of a report or a plan, as bytes."""

from pathlib import Path

from reporter.analysis.findings import Findings, Projection


def report_files(
    findings: Findings, formats: tuple[str, ...], templates: Path | None
) -> tuple[dict[str, bytes], list[str]]:
    return {}, []


def plan_files(
    projection: Projection, formats: tuple[str, ...], templates: Path | None
) -> tuple[dict[str, bytes], list[str]]:
    return {}, []
