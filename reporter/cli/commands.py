"""The commands. Each imports what it needs, so that help is quick."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer

import reporter
from reporter.cli import process, terminal
from reporter.cli.statuses import BAD_INPUT, CheckFailed
from reporter.cli.terminal import progress_bar, say, say_written
from reporter.errors import InputError
from reporter.files import write_files

_MOST_FAULTS = 50
_DEMOS = (
    "recurrence, readmission, loans, claims, kidney, implants, triage, review, falls or scorecard."
)
_FORMATS = "Of pdf,html,csv,json (the default) and xlsx,docx,manuscript,figures."
_PERIOD = "Report on it, using nothing later. By default, the latest with outcomes."


app = Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Example: reporter demo -o demo",
)

SpecFile = Annotated[Path, Argument(metavar="SPEC", help="The YAML spec.")]
Report = Annotated[Path, Argument(metavar="DIR", help="A folder that `build` wrote.")]
Document = Annotated[
    Path,
    Argument(metavar="DIR", help="The folder of a report, plan or paper, or its PDF."),
]
Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="Where to write.")]
File = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Where to write.")]
Data = Annotated[Path | None, Option(metavar="FILE", help="In place of data.file.")]
Outcomes = Annotated[Path | None, Option(metavar="FILE", help="In place of data.outcomes.")]
Period = Annotated[str | None, Option(metavar="NAME", help=_PERIOD)]
Unread = Annotated[Path | None, Option("--outcomes", hidden=True)]
Author = Annotated[str | None, Option(metavar="NAME", help="By default, your login name.")]
Timestamp = Annotated[str | None, Option(metavar="URL", help="An RFC 3161 authority.")]
Templates = Annotated[Path | None, Option(metavar="DIR", help="Your template overrides.")]


@app.callback(invoke_without_command=True)
def commands(
    version: Annotated[bool, Option("--version", help="Show the version.")] = False,
) -> None:
    """Prespecified validation reports for prediction models: init, plan, lock, then build."""
    if version:
        say(reporter.__version__)
        raise Exit
    if cap := process.memory_cap():
        process.load_blas_within(cap)


@app.command(epilog="Example: reporter demo loans -o loans")
def demo(
    name: Annotated[str, Argument(help=_DEMOS)] = "recurrence", output: Folder = Path("demo")
) -> None:
    """Copy an example, lock it and build its report."""
    from reporter.workflow.demo import copy_demo, run_earlier_reviews

    spec = copy_demo(name, output)
    for folder in run_earlier_reviews(name, spec):
        say(f"Wrote an earlier review in {folder}.")
    reporter.lock(spec, author="demo")
    build(spec, output)


@app.command(epilog="Example: reporter init cohort.csv --kind binary")
def init(
    data: Annotated[Path, Argument(help="The file of predictions.")],
    kind: Annotated[str, Option(help="competing_risks, survival, binary, multiclass or numeric.")],
    output: File = None,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None,
    profile: Annotated[str, Option(help="general, clinical, credit or actuarial.")] = "general",
) -> None:
    """Write a starter spec from a file's header."""
    from reporter.workflow.plan.starter import starter_spec

    path = output or Path("spec.yaml")
    if path.exists():
        raise InputError(f"{path} already exists. Choose another name with -o.")
    write_files(path.parent, {path.name: starter_spec(data, kind, path, sheet, profile).encode()})
    say(f"Wrote {path}. Edit it, then run `reporter plan {path}` and `reporter lock {path}`.")


@app.command(epilog="Example: reporter plan spec.yaml -o plan")
def plan(
    spec: SpecFile,
    output: Folder = Path("plan"),
    data: Data = None,
    templates: Templates = None,
    _: Unread = None,
) -> None:
    """Render the analysis plan; reads no outcome."""
    with progress_bar("Preparing the plan"):
        written = reporter.render(reporter.preview(spec, data), output, templates=templates)
    say_written(written)


@app.command(epilog='Example: reporter lock spec.yaml --author "Model Risk"')
def lock(
    spec: SpecFile,
    data: Data = None,
    author: Author = None,
    timestamp: Timestamp = None,
    _: Unread = None,
) -> None:
    """Freeze the plan beside the spec; reads no outcome."""
    from reporter.protocol.store import lock_path, read_lock

    loaded = reporter.load_spec(spec)
    before = read_lock(lock_path(loaded))
    with progress_bar("Reading predictions"):
        history = reporter.lock(loaded, data, author=author, timestamp=timestamp)
    say(terminal.lock_summary(history, before))
    say(f"Keep {spec.stem}.lock.json with the spec. Next: reporter build {spec} -o report")


@app.command(epilog='Example: reporter amend spec.yaml --reason "The reviewer asked for age bands"')
def amend(
    spec: SpecFile,
    reason: Annotated[str, Option(metavar="TEXT", help="Why the plan changed.")],
    minor: Annotated[bool, Option("--minor/--major", help="How much it matters.")] = False,
    data: Data = None,
    author: Author = None,
    timestamp: Timestamp = None,
    _: Unread = None,
) -> None:
    """Record a change to a locked plan."""
    from reporter.protocol.store import lock_path, read_lock

    loaded = reporter.load_spec(spec)
    before = read_lock(lock_path(loaded))
    severity: Literal["minor", "major"] = "minor" if minor else "major"
    history = reporter.amend(
        loaded, data, reason=reason, severity=severity, author=author, timestamp=timestamp
    )
    say(terminal.lock_summary(history, before))


@app.command(epilog="Example: reporter build spec.yaml -o report --format pdf,xlsx --strict")
def build(
    spec: SpecFile,
    output: Folder = Path("report"),
    data: Data = None,
    outcomes: Outcomes = None,
    formats: Annotated[list[str] | None, Option("--format", metavar="LIST", help=_FORMATS)] = None,
    period: Period = None,
    exploratory: Annotated[
        bool, Option("--exploratory", help="Build without a lock, and mark every page.")
    ] = False,
    strict: Annotated[
        bool, Option("--strict", help="Exit 1 if a criterion is not met or inconclusive.")
    ] = False,
    templates: Templates = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Hand periods to this Dask cluster.")
    ] = None,
) -> None:
    """Run the locked plan and write the report."""
    from reporter.report.formats import DEFAULT_FORMATS, checked_formats
    from reporter.report.render.worker import started_for

    chosen = checked_formats(formats or DEFAULT_FORMATS)
    with ExitStack() as stack:
        stack.enter_context(started_for(chosen))
        loaded = reporter.load_spec(spec)
        from reporter.workflow.cluster import workers_of
        from reporter.workflow.finishing import with_readings_in
        from reporter.workflow.output.publishing import check_destination
        from reporter.workflow.plan.study import with_sources

        check_destination(with_sources(loaded, data, outcomes), output, chosen)
        executor = stack.enter_context(workers_of(scheduler)) if scheduler else None
        show = stack.enter_context(progress_bar("Reading"))
        analysed = reporter.analyse(
            loaded,
            data,
            outcomes=outcomes,
            period=period,
            exploratory=exploratory,
            progress=lambda share: show("Computing", 0.1 + 0.6 * share),
            executor=executor,
        )
        results = with_readings_in(output, analysed)
        show("Writing", None)
        written = reporter.render(results, output, formats=chosen, templates=templates)
    say(terminal.build_summary(results))
    say_written(written)
    if formats and "pdf" in chosen and not any(file.suffix == ".pdf" for file in written.files):
        raise Exit(BAD_INPUT)
    if strict and not results.passed:
        say("Not every criterion is shown to be met.", error=True)
        raise CheckFailed
    if strict and all(verdict.advisory for verdict in results.criteria):
        which = "only advisory" if results.criteria else "no"
        example = "Add one, such as `criteria: [{metric: oe_ratio, within: [0.8, 1.25]}]`."
        warning = f"Warning: the plan has {which} criteria, so --strict checked nothing."
        say(warning if results.criteria else f"{warning} {example}", error=True)


@app.command(epilog="Example: reporter verify report --data cohort.csv")
def verify(
    folder: Document,
    data: Annotated[Path | None, Option(metavar="FILE", help="Recompute from this.")] = None,
    outcomes: Outcomes = None,
    certificate: Annotated[
        list[Path] | None,
        Option(metavar="PEM", help="The root of the signers or of the timestamps. Repeatable."),
    ] = None,
    spec: Annotated[
        Path | None, Option(metavar="FILE", help="The original, if a rule lists ids.")
    ] = None,
    templates: Templates = None,
) -> None:
    """Check a report's files and signatures and, with data, its numbers and pages."""
    with progress_bar("Checking"):
        outcome = reporter.verify(
            folder, data, outcomes=outcomes, certificate=certificate, spec=spec, templates=templates
        )
    for line in outcome.checked:
        say(line)
    if outcome.unconfirmed:
        say("\n  ".join(["Not confirmed:", *outcome.unconfirmed]))
    if not outcome.passed:
        faults = outcome.faults[:_MOST_FAULTS]
        if more := len(outcome.faults) - len(faults):
            faults.append(f"and {more:,} more")
        say("\n  ".join(["Verification failed:", *faults]), error=True)
        raise CheckFailed


@app.command(epilog='Example: reporter sign report --as "Approved by" --key me.p12')
def sign(
    folder: Document,
    role: Annotated[str, Option("--as", metavar="ROLE", help="A line of the sign-off table.")],
    key: Annotated[Path, Option(metavar="FILE", help="Your key and certificate, as PKCS #12.")],
) -> None:
    """Sign a PDF. The password comes from a prompt or REPORTER_KEY_PASSWORD."""
    say_written(reporter.sign(folder, role=role, key=key))


@app.command(epilog="Example: reporter replicate spec.yaml -o replication")
def replicate(
    spec: SpecFile,
    output: Folder = Path("replication"),
    data: Data = None,
    outcomes: Outcomes = None,
    period: Period = None,
    exploratory: Annotated[bool, Option("--exploratory", help="Run without a lock.")] = False,
) -> None:
    """Write the rows, and an R script that recomputes page one."""
    with progress_bar("Computing"):
        written = reporter.replicate(
            spec, output, data, outcomes=outcomes, period=period, exploratory=exploratory
        )
    say_written(written)
    say(f"Next: Rscript {output / 'check.R'}")


@app.command(epilog="Example: reporter pack report -o submission.zip")
def pack(folder: Report, output: File = None, templates: Templates = None) -> None:
    """Write a submission archive."""
    say_written(reporter.pack(folder, output, templates=templates))


@app.command(epilog="Example: reporter summary retail/report cards/report -o committee")
def summary(
    reports: Annotated[
        list[Path], Argument(metavar="REPORT...", help="Folders that `build` wrote.")
    ],
    output: Folder = Path("summary"),
    title: Annotated[str | None, Option(metavar="TEXT", help="Of the paper.")] = None,
    templates: Templates = None,
) -> None:
    """Write one committee paper over many reports, worst first."""
    with progress_bar("Checking and writing"):
        written = reporter.summary(reports, output, title=title, templates=templates)
    say_written(written)
    if written.failed:
        raise CheckFailed


@app.command(epilog="Example: reporter email report --to committee@example.org")
def email(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="A folder that `build` or `summary` wrote.")
    ],
    output: File = None,
    to: Annotated[list[str] | None, Option(metavar="ADDRESS", help="Repeatable.")] = None,
    sender: Annotated[str | None, Option("--from", metavar="ADDRESS", help="You.")] = None,
) -> None:
    """Write an .eml draft with the PDF; sends nothing."""
    say_written(reporter.email(folder, output, to=to or (), sender=sender))
