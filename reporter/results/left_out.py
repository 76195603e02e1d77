"""What became of the rows that were left out."""

from typing import NamedTuple


class SeenOutcome(NamedTuple):
    """One event among the rows left out for one reason, without weights. Withheld is None."""

    reason: str | None  # None for the rows analysed
    event: str
    known: int | None  # the rows whose outcome could be read
    events: int | None  # by the horizon; for amounts, those other than zero
    estimate: float | None  # a share, a risk by the horizon, or a mean amount or rate
    differs: bool = False  # from that of the rows analysed, by more than chance

    def hidden(self) -> "SeenOutcome":
        return SeenOutcome(self.reason, self.event, None, None, None)
