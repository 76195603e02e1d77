"""The labels, the spec as it was written, and the hashes and versions that pin the analysis."""

from dataclasses import replace

from reporter.report.blocks import Block, Facts, Listing, PrintedTable, Text, filled_columns, folded
from reporter.report.view import AnyView, Blocks
from reporter.results.assessment import Assessment


def _labels(view: AnyView) -> Blocks:
    own: dict[str, str] = {}
    levels: dict[str, list[str]] = {}
    for name, level, label in view.labels.listed():
        levels.setdefault(name, [])
        if level is None:
            own[name] = label
        else:
            levels[name].append(f"{level} = {label}")
    if rows := [(name, own.get(name, ""), "; ".join(levels[name])) for name in levels]:
        note = "Labels are not locked, so they can change after outcomes are read."
        table = PrintedTable.of_texts("Labels", ("Name", "Label", "Levels"), rows, note)
        yield replace(table, columns=filled_columns(table.columns))


def record(view: AnyView) -> Blocks:
    subject = view.subject
    yield from _labels(view)
    yield Text(
        "These hashes are SHA-256. The fingerprint covers the spec’s analytic settings with their "
        "defaults, the bins, the levels and the columns that the plan reads. It does not cover the "
        "report’s look or its commentary.",
        role="small_print",
    )
    hashes = [("Plan fingerprint", subject.fingerprint)]
    if subject.lock.head:
        hashes.append(("Last history entry", subject.lock.head))
    if isinstance(subject, Assessment):
        hashes.append(("Outcomes", subject.provenance["data"]["outcomes"]))
    yield Facts(hashes, "hashes")
    columns = [(f"Column {c}", digest) for c, digest in sorted(subject.plan.run.columns.items())]
    in_full: list[Block] = [Facts(columns, "hashes"), Listing(view.spec.origin.text.rstrip())]
    if not isinstance(subject, Assessment):
        yield from in_full  # a plan is signed, so it shows the whole spec
    else:
        versions = ", ".join(f"{k} {v}" for k, v in subject.provenance["versions"].items())
        yield Text(
            f"{versions}. A report that is built into a folder has its spec beside it, and a "
            "manifest with the hash of every file. “reporter verify” checks them; given the data, "
            "it recomputes every number.",
            lead="Computed with",
            role="small_print",
        )
        yield from folded("The spec, and each column’s hash", in_full)
