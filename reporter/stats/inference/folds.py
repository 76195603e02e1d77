"""Folds that follow from the rows' locked order alone."""

import numpy as np

from reporter.stats.arrays.vectors import Integers
from reporter.stats.inference.design import Design


def folds_of(design: Design, count: int) -> Integers:
    """Give each row a fold, at random but repeatably. A cluster stays whole."""
    units = np.arange(design.cells.rows)
    if design.clusters is not None and design.is_clustered:
        units = np.unique(design.clusters, return_inverse=True)[1]
    # The legacy generator, because its stream is the same in every NumPy release.
    shuffled = np.random.RandomState(count).permutation(int(units.max()) + 1)
    return (shuffled % count).astype(np.int8).take(units)
