"""How long each row was followed, and how that ended."""

from dataclasses import dataclass

import numpy as np

from reporter.stats.arrays.branching import require
from reporter.stats.arrays.lazy import lazy
from reporter.stats.arrays.partition import Partition
from reporter.stats.arrays.ranks import Ranks
from reporter.stats.arrays.vectors import Flags, Floats, Integers
from reporter.stats.reasons import Why

# Where nobody reaches the horizon, losses up to this share cannot move a risk by more.
TOO_FEW_TO_MATTER = 0.02


def require_follow_up(is_unreplaced: Flags, weights: Floats | None, cells: Partition) -> None:
    """Refuse cells in which too many were lost with nobody at the horizon to stand in for them."""
    share = cells.mean(is_unreplaced.astype(np.float64), weights)
    require(share <= TOO_FEW_TO_MATTER, Why.SHORT_FOLLOW_UP)


@dataclass
class FollowUp:
    """The follow-up of some rows. Most cells need `lost` alone, so the rest waits to be asked."""

    all_times: Floats
    all_statuses: Integers  # over the whole of follow-up; 0 is censored
    all_keys: Integers  # ranks of time, with events before censorings
    horizon: float
    lost: Flags  # censored before the horizon
    parent: "FollowUp | None" = None
    rows: Integers | None = None  # within the parent

    @classmethod
    def of(cls, time: Floats, status: Integers, horizon: float) -> "FollowUp":
        # The bits of a non-negative float sort as the float does; adding zero removes a minus zero.
        keys = Ranks.of((time + 0.0).view(np.uint64) << np.uint64(1) | (status == 0)).of_row
        return cls(time, status, keys, horizon, (status == 0) & (time < horizon))

    def reordered(self, order: Integers) -> "FollowUp":
        """Copy the rows in another order, from which parts can then be read in one sweep."""
        time, status, keys = self.time.take(order), self.status.take(order), self.keys.take(order)
        return FollowUp(time, status, keys, self.horizon, self.lost.take(order))

    def take(self, rows: Integers) -> "FollowUp":
        whole = self.all_times, self.all_statuses, self.all_keys
        lost, parent = self.lost.take(rows), self
        if self.parent and self.parent.parent:  # or a long run of ever fewer rows would all be kept
            assert self.rows is not None
            parent, rows = self.parent, self.rows.take(rows)
        return FollowUp(*whole, self.horizon, lost, parent, rows)

    @lazy
    def _places(self) -> Integers | slice:
        if self.parent is None or self.rows is None:
            return slice(None)
        places = self.parent._places
        return self.rows if isinstance(places, slice) else places.take(self.rows)

    @lazy
    def time(self) -> Floats:
        return self.all_times[self._places]

    @lazy
    def status(self) -> Integers:
        return self.all_statuses[self._places]

    @property
    def keys(self) -> Integers:
        return self.all_keys[self._places]

    def reaches_horizon(self, rows: Integers) -> Flags:
        if self.parent is not None and self.rows is not None:
            return self.parent.reaches_horizon(self.rows.take(rows))
        return self.all_times.take(rows) >= self.horizon

    def ended_by(self, time: float) -> Flags:
        """Flag the rows with an event of any kind by then."""
        ended: Flags = (self.status > 0) & (self.time <= time)
        return ended
