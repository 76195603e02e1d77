"""Who is in the cohort."""

from typing import NamedTuple

# The groups besides those who had each event. `COMPETING` had one that no model predicts.
EVERYONE, WITHOUT, LEFT_OUT = "(all)", "(none)", "(left out)"
COMPETING, CENSORED = "(competing)", "(censored)"


class Characteristic(NamedTuple):
    """One cell of the table. What is withheld is None."""

    column: str | None  # None for the count of the rows themselves
    level: str | None  # None for the rows that have a number
    among: str  # an event, or one of the groups above
    size: int | None
    quartiles: tuple[float, ...] | None = None
    mean: float | None = None
    sd: float | None = None
    share: float | None = None  # of its group's weight, where there are weights

    def hidden(self) -> "Characteristic":
        return Characteristic(self.column, self.level, self.among, None)
