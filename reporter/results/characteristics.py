"""Who is in the cohort."""

from typing import NamedTuple

EVERYONE, WITHOUT, LEFT_OUT = "(all)", "(none)", "(left out)"


class Characteristic(NamedTuple):
    """One cell of the table. What is withheld is None."""

    column: str | None  # None for the count of the rows themselves
    level: str | None  # None for the rows that have a number
    among: str  # an event, or one of the three names above
    size: int | None
    quartiles: tuple[float, ...] | None = None

    def hidden(self) -> "Characteristic":
        return self._replace(size=None, quartiles=None)
