"""Each row's loss, for outcome y and prediction p. The deviances are Jørgensen's (1987)."""

import numpy as np

from reporter.stats.arrays.vectors import Floats


def squared(y: Floats, p: Floats) -> Floats:
    error = y - p
    error *= error
    return error


def poisson(y: Floats, p: Floats) -> Floats:
    return 2 * (y * np.log(np.divide(y, p, out=np.ones(len(y)), where=y > 0)) - y + p)


def gamma(y: Floats, p: Floats) -> Floats:
    ratio = y / p
    return 2 * (ratio - np.log(ratio) - 1)


def tweedie(y: Floats, p: Floats, power: float) -> Floats:
    """Each row's Tweedie deviance, for a power strictly between 1 and 2."""
    a, b = 1 - power, 2 - power
    deviance: Floats = 2 * (y**b / (a * b) + p**b / b - y * np.where(y > 0, p, 1) ** a / a)
    return deviance
