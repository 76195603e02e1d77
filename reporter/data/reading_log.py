"""The problems and notes of one reading, gathered so that a single run reports them all."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reporter.errors import InputError

SHOWN = 5


@dataclass
class ReadingLog:
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # printed in reports: no cell, count or path

    def raise_problems(self) -> None:
        if self.problems:
            raise InputError("\n".join(dict.fromkeys(self.problems)))

    def stated(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.notes))


def describe(file: str, cause: str, count: int, remedy: str, examples: Sequence[str]) -> str:
    """Describe one kind of problem, with its first few rows."""
    rows = "row" if count == 1 else "rows"
    lines = [f"{file}: {cause} in {count:,} {rows}. {remedy}.", *examples]
    if count > len(examples):
        lines.append(f"and {count - len(examples):,} more")
    return "\n  ".join(lines)


def printable(text: str) -> str:
    """A cell as a message shows it: short, and with no control character."""
    return repr(text if len(text) <= 40 else text[:40] + "…")[1:-1]
