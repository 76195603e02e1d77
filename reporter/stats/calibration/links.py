"""The regressions that calibration uses: each a link and a loss.

Logistic recalibration is that of Cox (1958). The fit to pseudo-values is that of Klein and Andersen
(2005), and the fit to amounts the quasi-likelihood of Wedderburn (1974).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from reporter.stats.arrays.vectors import Floats

_FINEST_ROUNDING = 1_000_000
# Past this the exponential is as good as infinite, and squaring it still cannot overflow.
_LARGEST_EXPONENT = 200.0


class RowTerms(NamedTuple):
    """For each row: the loss, minus its slope, its curvature and its expected curvature."""

    loss: Floats
    score: Floats
    curvature: Floats
    information: Floats


@dataclass(frozen=True)
class Link:
    """A link and its loss. It travels between processes with an interval, so it holds no lambda."""

    transform: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    terms: Callable[[Floats, Floats], RowTerms]
    sandwich: bool = True
    is_for_risks: bool = True

    def inside(self, margin: float) -> "Link":
        """Taking risks as no nearer to 0 or 1 than `margin`."""
        if not margin:
            return self
        return replace(self, transform=partial(_clipped, self.transform, margin))


def _clipped(transform: Callable[[Floats], Floats], margin: float, risks: Floats) -> Floats:
    return transform(risks.clip(margin, 1 - margin))


def margin_for(risks: Floats) -> float:
    """Say how far inside a risk of 0 or 1, which has no logit, is taken to be.

    It is a quarter of the unit that the risks were rounded to or, as with a forest's votes, of the
    least step from 0 or 1. A fixed tiny margin would let a few such rows decide the slope.
    """
    if risks.min() > 0 and risks.max() < 1:
        return 0.0
    scaled = risks * _FINEST_ROUNDING
    whole = np.rint(scaled)
    distances = np.minimum(risks, 1 - risks)
    nearest = float(distances.min(where=distances > 0, initial=1))
    # The slack lets in risks that were stored as 32-bit floats.
    if np.abs(scaled - whole).max() > 0.05 or nearest < 0.5 / _FINEST_ROUNDING:
        return nearest / 4
    unit = np.gcd.reduce(whole.astype(np.int64), initial=_FINEST_ROUNDING)
    return float(unit) / _FINEST_ROUNDING / 4


def _exp(linear: Floats) -> Floats:
    bounded: Floats = linear.clip(-np.inf, _LARGEST_EXPONENT)
    return np.exp(bounded)


def _inside(risk: Floats) -> Floats:
    return np.clip(risk, 1e-300, 1 - 2**-53)


def _logit(risk: Floats) -> Floats:
    risk = _inside(risk)
    return np.log(risk / (1 - risk))


def _from_logit(linear: Floats) -> Floats:
    return 1 / (1 + _exp(-linear))


def _logistic(linear: Floats, target: Floats) -> RowTerms:
    odds = _exp(linear)
    spared = 1 / (1 + odds)
    risk = odds * spared
    variance = risk * spared
    return RowTerms(-np.log(spared) - target * linear, target - risk, variance, variance)


def _gaussian_cloglog(linear: Floats, pseudo: Floats) -> RowTerms:
    hazard = np.exp(np.minimum(linear, 6.0))  # the risk is 1 to the last digit from here on
    spared = np.exp(-hazard)
    slope = hazard * spared
    residual = pseudo + spared
    residual -= 1
    score, information = residual * slope, slope * slope
    hazard -= 1
    hazard *= score
    hazard += information
    residual *= residual
    return RowTerms(residual, score, hazard, information)


def _binomial_cloglog(linear: Floats, pseudo: Floats) -> RowTerms:
    hazard = np.exp(linear.clip(-_LARGEST_EXPONENT, 6.0))
    risk = -np.expm1(-hazard)
    weight = hazard / risk
    score, information = (pseudo - risk) * weight, weight * hazard * (1 - risk)
    curvature = information - score * (1 - weight * (1 - risk))
    return RowTerms((1 - pseudo) * hazard - pseudo * np.log(risk), score, curvature, information)


def _cloglog(risk: Floats) -> Floats:
    return np.log(-np.log1p(-_inside(risk)))


def _from_cloglog(linear: Floats) -> Floats:
    return -np.expm1(-_exp(linear))


def _poisson(linear: Floats, rate: Floats) -> RowTerms:
    fitted = _exp(linear)
    return RowTerms(fitted - rate * linear, rate - fitted, fitted, fitted)


def _least_squares(linear: Floats, response: Floats) -> RowTerms:
    residual, ones = response - linear, np.ones(len(linear))
    return RowTerms(residual**2, residual, ones, ones)


LINKS = {
    "logit": Link(_logit, _from_logit, _logistic, sandwich=False),
    "cloglog": Link(_cloglog, _from_cloglog, _gaussian_cloglog),
    "cloglog_binomial": Link(_cloglog, _from_cloglog, _binomial_cloglog),
    "log": Link(np.log, _exp, _poisson, is_for_risks=False),
    "identity": Link(np.asarray, np.asarray, _least_squares, is_for_risks=False),
}
