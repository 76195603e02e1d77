"""What is counted of the eligible rows before any outcome. A number that is withheld is None."""

from typing import NamedTuple


class MissingCount(NamedTuple):
    """How many cases that may be eligible lack a value, before any imputation."""

    column: str
    missing: int | None
    among: int | None


class Reconciliation(NamedTuple):
    """A derived column against a stored one, in the eligible cases that have both."""

    derived: str
    stored: str
    compared: int | None
    differing: int | None
    largest: float | None  # absolute difference; None for texts
    places: int | None  # the most decimals that the stored column has; None for texts
