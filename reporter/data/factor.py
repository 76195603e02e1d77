"""A column of categories."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Factor:
    """A categorical column: `codes` index `levels`."""

    levels: tuple[str, ...]
    codes: NDArray[np.int16]

    def __getitem__(self, rows: NDArray[Any] | slice) -> "Factor":
        return Factor(self.levels, self.codes[rows])


Covariate = NDArray[np.float64] | Factor  # numbers are NaN where they are missing
