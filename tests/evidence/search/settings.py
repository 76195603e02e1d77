"""Settings drawn at random, and simulated cohorts of them.

A row's outcome follows from two normal predictors and a shock that its cluster, site or period
shares. The model `p` knows both predictors and `q` only the first. Each is right unless the
setting gives it an error.
"""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd
from helpers import settings
from scipy.special import betaincinv, expit, gamma, logit, ndtr, ndtri

HORIZON, EARLIER_HORIZON = 5, 2
TIMED, AMOUNTS = ("survival", "competing_risks"), ("numeric", "rate")
UNIFORMS = 6  # for each row: the outcome, two predictors, exposure, another event, and loss
_STRATA = np.array([0.6, 0.3, 0.1])  # shares of the population, each a third of the sample


def _lognormal(sigma):
    return lambda beyond: np.exp(-sigma * ndtri(beyond) - sigma**2 / 2)


def _pareto(exponent, limit=np.inf):
    kept = 1 - limit**-exponent
    mean = exponent / (exponent - 1) * (1 - limit ** (1 - exponent)) / kept
    return lambda beyond: (1 - kept + kept * beyond) ** (-1 / exponent) / mean


SIZES = {  # each has a mean of one, and is exceeded with the chance that it is given
    "Weibull": lambda beyond: np.sqrt(-np.log(beyond)) / gamma(1.5),
    "exponential": lambda beyond: -np.log(beyond),
    "lognormal σ 1": _lognormal(1),
    "lognormal σ 1.5": _lognormal(1.5),
    "lognormal σ 2": _lognormal(2),
    "Pareto α 3": _pareto(3),
    "Pareto α 1.6": _pareto(1.6),
    "Pareto α 1.2 up to 100": _pareto(1.2, 100),
}
ERRORS = {  # what a model makes of a true risk, and of a true mean
    "right": (lambda r: r, lambda m: m),
    "too low": (lambda r: 0.8 * r, lambda m: 0.8 * m),
    "too high": (lambda r: 1 - (1 - r) ** 1.3, lambda m: 1.25 * m),
    "too extreme": (lambda r: expit(1.4 * logit(r) + 0.4), lambda m: m**1.4),
    "too timid": (lambda r: expit(0.7 * logit(r) - 0.4), lambda m: m**0.7),
}
LOSSES = {  # the logarithm of a row's relative rate of loss
    "at random": lambda a, b: 0 * a,
    "of the low risks": lambda a, b: -0.5 * (0.8 * a + 0.6 * b),
    "of the high risks": lambda a, b: 0.5 * (0.8 * a + 0.6 * b),
    "that only p foresees": lambda a, b: 0.5 * b,
    "by a Cox model": lambda a, b: 0.5 * a,
    "by late entry": lambda a, b: 0 * a,
}


@dataclass(frozen=True)
class Setting:
    kind: str
    rows: int
    prevalence: float  # of the event, or of amounts other than zero
    spread: float  # of the predictions, on the probit or log scale
    error: str
    models: tuple[str, ...]
    layout: str = "one cohort"  # or its levels are sites or periods, or all share one economy
    levels: int = 0
    design: str | None = None
    clusters: int = 0
    is_nested: bool = False  # each cluster lies in one level, and has its own mix of cases
    shock: float = 0  # its standard deviation, on the scale of `spread`
    persistence: float = 0  # of the shock, from one period to the next
    tail: str | None = None
    loss: str | None = None
    lost: float = 0  # by the horizon, were there no events
    has_two_horizons: bool = False
    stakes: float = 0  # the σ of a risk's lognormal exposure
    is_graded: bool = False
    is_updated: bool = False

    @classmethod
    def drawn(cls, rng):
        def one_of(*choices):
            return choices[rng.integers(len(choices))]

        kind = one_of("binary", "binary", "binary", "multiclass", *TIMED, "survival", *AMOUNTS * 2)
        own = {
            "rows": one_of(100, 200, 500, 1000, 2000, 5000),
            "prevalence": one_of(0.01, 0.03, 0.1, 0.3, 0.6),
            "spread": one_of(0.3, 0.6, 1),
            "error": one_of("right", "right", *ERRORS),
            "models": one_of(("p",), ("p", "q"), ("q", "p")),
            "layout": one_of(*["one cohort"] * 8, "sites", "periods"),
            "levels": one_of(0, 3, 8, 20),
        }
        if kind in AMOUNTS:
            own["tail"] = one_of(*SIZES, "counts", "counts", "shares", "normal")
            own["prevalence"] = one_of(0.05, 0.3, 1) if own["tail"] in SIZES else 1
        elif kind in TIMED:
            own |= {"loss": one_of(*LOSSES), "lost": one_of(0.2, 0.5)}
            own["has_two_horizons"] = one_of(True, False, False)
            own["stakes"] = one_of(0, 0, 0, 1)
        elif kind == "binary":
            own["stakes"] = one_of(0, 0, 0.7, 2)
            own["layout"] = one_of(*[own["layout"]] * 14, "one economy")
        if own["layout"] == "one economy":
            own |= {"error": "right", "shock": one_of(0.2, 0.4)}
        elif own["layout"] == "one cohort":
            own["design"] = one_of(
                *[None] * 6, "clusters", "clusters", "weighted clusters", "weights", "case-control",
                "strata", "imputations",
            )  # fmt: skip
            own["is_graded"] = len(own["models"]) == 1 and one_of(True, False, False)
            own["is_updated"] = kind != "multiclass" and one_of(True, *[False] * 7)
        else:
            own |= {"levels": one_of(3, 5, 10, 20), "rows": one_of(1000, 2000, 5000, 10_000)}
            own["shock"] = one_of(0, 0.1, 0.3)
            own["persistence"] = one_of(0, 0.4) * (own["layout"] == "periods")
        if own.get("design") in ("imputations", "case-control"):  # each draws three times the rows
            own["rows"] = min(own["rows"], 2000)
        if "clusters" in (own.get("design") or ""):
            own |= {"clusters": one_of(6, 12, 30, 80), "is_nested": one_of(True, False)}
            own["shock"] = one_of(0.1, 0.3)
            if own["is_nested"]:  # the truth of a level that is one cluster is that cluster's own
                own["levels"] = min(own["levels"], own["clusters"] // 2)
        return cls(kind, **own)

    def __str__(self):
        values = ((field, getattr(self, field.name)) for field in fields(self)[1:])
        parts = (
            field.name.removeprefix("is_").removeprefix("has_").replace("_", " ")
            + ("" if value is True else f" {' '.join(value) if field.name == 'models' else value}")
            for field, value in values
            if value != field.default
        )
        return ", ".join([self.kind.replace("_", " "), *parts])

    @property
    def has_amounts(self):
        return self.kind in AMOUNTS

    @property
    def events(self):
        """Roughly how many a cohort has, or how many amounts other than zero."""
        share = 0.15 if self.tail == "counts" else self.prevalence
        return round(self.rows * share * (3 if self.design == "case-control" and share < 1 else 1))

    def expected(self, index, known=1.0, shock=None):
        """Give the mean outcome at an index that has the share `known` of its whole variance."""
        if self.tail == "normal":
            return self.spread * index + self.shock * (0 if shock is None else shock) + 1
        if self.has_amounts and self.tail != "shares":
            mean = np.exp(self.spread * index - self.spread**2 * known / 2)
            mean = mean * (0.2 if self.tail == "counts" else 1)
            return mean if shock is None else mean * np.exp(self.shock * (shock - self.shock / 2))
        centre = ndtri(0.35 if self.has_amounts else self.prevalence) * np.hypot(1, self.spread)
        probit = (centre + self.spread * index) / np.sqrt(1 + self.spread**2 * (1 - known))
        if shock is not None:
            probit = probit * np.hypot(1, self.shock) + self.shock * shock
        return ndtr(probit).clip(1e-9, 1 - 1e-9)

    def predicted(self, truth):
        if self.tail == "normal":
            return 1 + (truth - 1) * ERRORS[self.error][1](2) / 2
        return ERRORS[self.error][self.has_amounts](truth)

    @cached_property
    def edges(self):
        inner = self.predicted(self.expected(np.array([-0.6, 0.2, 1.2])))
        return [*([-1e9, *inner, 1e9] if self.has_amounts else [0, *inner, 1])]

    def spec(self):
        """Write the spec, but for its criteria. Periods stand as the levels of `g`."""
        outcome, models = {}, {name: {"a": name} for name in self.models}
        plan = {"bins": {"edges": self.edges}, "reference": {"a": float(self.expected(0.0, 0))}}
        if self.kind == "multiclass":
            outcome["classes"] = {"a": "1", "b": "0", "c": "2"}
            models = {name: {"a": name, "b": f"{name}_b", "c": f"{name}_c"} for name in models}
            plan["reference"] = dict(zip("abc", _classes(plan["reference"]["a"]), strict=True))
        if self.has_two_horizons:
            outcome["horizon"] = [EARLIER_HORIZON, HORIZON]
            models = {name: {"a": {EARLIER_HORIZON: f"{name}_b", HORIZON: name}} for name in models}
        if self.loss == "by a Cox model":
            outcome["censoring"] = {"cox": ["a"]}
        if self.stakes:
            outcome["exposure"] = "e"
        if not self.has_amounts:
            plan["thresholds"] = [round(self.edges[2 + (self.rows > 500)], 6)]
        if self.kind == "binary" or self.tail == "shares":
            plan["initial_auc"] = 0.7
        if self.levels:
            plan["subgroups"] = [{"column": "g", "pool": self.layout in ("sites", "periods")}]
        if self.is_updated:
            plan["update"] = "slope"
        plan["design"] = {"cluster": "c"} if self.clusters else {}
        if self.design in ("weights", "weighted clusters", "case-control", "strata"):
            plan["design"]["weight"] = "w"
        if self.layout == "one economy":
            plan["design"] = {"asset_correlation": self.shock**2 / (1 + self.shock**2)}
        if self.design == "strata":
            plan["design"]["strata"] = "stratum"
        if self.design == "imputations":
            plan |= {"design": {"imputation": "imp"}, "data": {"file": "cohort.csv", "id": "id"}}
        return settings(self.kind, models, outcome, **plan)

    def cohort(self, rng):
        size = self.rows * (3 if self.design == "case-control" else 1)
        uniforms, more = rng.random((UNIFORMS, size)), {"w": np.ones(size)}
        level = _uneven(rng, max(self.levels, 1), size, 1 if self.layout == "periods" else 5)
        unit = level * (self.layout != "one economy")
        if self.clusters:
            unit = more["c"] = _uneven(rng, self.clusters, size, 8)
        if self.is_nested:
            level, own = unit % max(self.levels, 1), rng.normal(size=self.clusters)[unit]
            uniforms[1] = ndtr(0.6 * own + 0.8 * ndtri(uniforms[1]))
        if self.design in ("weights", "weighted clusters", "strata"):
            stratum = np.arange(size) % 3 if self.design == "strata" else rng.integers(3, size=size)
            more["stratum"] = stratum
            more["w"] = 30 * _STRATA[stratum]
            uniforms[1] = _STRATA.cumsum()[stratum] - _STRATA[stratum] * (1 - uniforms[1])
        shocks = rng.normal(size=unit.max() + 1)
        for later in range(1, len(shocks) if self.persistence else 0):
            shocks[later] *= np.sqrt(1 - self.persistence**2)
            shocks[later] += self.persistence * shocks[later - 1]
        more["g"] = 10 + level
        frame = self.rows_at(uniforms, shocks[unit], **more)
        if self.design == "case-control":
            is_case = frame["status" if self.loss else "y"].to_numpy() > 0
            frame["w"] = np.where(is_case, 1, 8)
            return frame[is_case | (rng.random(size) < 1 / 8)].reset_index(drop=True)
        if self.design == "imputations":
            return self._imputed(rng, uniforms, shocks[unit], more)
        return frame

    def _imputed(self, rng, uniforms, shock, more):
        """Draw a fifth of the outcomes afresh in each of three copies."""
        copies, size = [], len(shock)
        for number in (1, 2, 3):
            uniforms[0, : size // 5] = rng.random(size // 5)
            copies.append(self.rows_at(uniforms, shock, imp=number, id=np.arange(size), **more))
        return pd.concat(copies, ignore_index=True)

    def rows_at(self, uniforms, shock, is_complete=False, **more):
        """Make a row of each column of uniform numbers. The lower its first, the worse it ends."""
        (beyond, _, _, exposure, other, loss), (a, b) = uniforms, ndtri(uniforms[1:3])
        index = 0.8 * a + 0.6 * b
        index = np.round(index * 1.5).clip(-4, 4) / 1.5 if self.is_graded else index
        columns = {"a": a, "true_p": self.expected(index), "true_q": self.expected(0.8 * a, 0.64)}
        for name in self.models:
            own = columns[name] = self.predicted(columns[f"true_{name}"])
            if self.kind == "multiclass":
                _, columns[f"{name}_b"], columns[f"{name}_c"] = _classes(own)
            if self.has_two_horizons:
                columns[f"{name}_b"] = 1 - (1 - own) ** (EARLIER_HORIZON / HORIZON)
        mean = self.expected(index, shock=shock)
        if self.has_amounts:
            columns["e"] = 0.1 + 0.9 * exposure if self.kind == "rate" else np.ones(len(a))
            columns["y"] = self._amounts(mean, columns["e"], beyond)
        elif self.loss:
            time = HORIZON * np.log1p(-beyond) / np.log1p(-mean)
            competes = (self.kind == "competing_risks") & (beyond >= mean) & (other < 0.25)
            time = np.where(competes, 4 * HORIZON * other, time)
            end = -HORIZON * np.log(loss) / -np.log1p(-self.lost) / np.exp(LOSSES[self.loss](a, b))
            end = HORIZON * loss / self.lost if self.loss == "by late entry" else end
            end = 2 * HORIZON if is_complete else np.minimum(end, 2 * HORIZON)
            columns |= {"time": np.minimum(time, end), "status": (time <= end) * (1 + competes)}
        else:
            columns["y"] = np.where(
                beyond < mean, 1, 2 * (self.kind == "multiclass") * (other < 0.3)
            )
        if self.stakes:  # unrelated to all else, so the population's values are those at its mean
            columns["e"] = _lognormal(0 if is_complete else self.stakes)(exposure)
        return pd.DataFrame(columns | more)

    def _amounts(self, mean, exposure, beyond):
        if self.tail == "normal":
            return mean * exposure - ndtri(beyond) * np.sqrt(exposure)
        if self.tail == "shares":  # mostly near 0 or 1, as losses given default are
            return betaincinv(mean * 0.6, (1 - mean) * 0.6, 1 - beyond).round(6) * exposure
        total = mean * exposure
        if self.tail == "counts":  # geometric, so overdispersed
            return np.floor(np.log(beyond) / np.log(total / (1 + total)))
        chance = 1 if self.prevalence == 1 else -np.expm1(-self.prevalence * total)
        sizes = SIZES[self.tail](np.minimum(beyond / chance, 1 - 1e-12))
        return np.where(beyond < chance, total / chance * sizes, 0)


def _classes(risk):
    return risk, 0.7 * (1 - risk), 0.3 * (1 - risk)


def _uneven(rng, count, size, ratio):
    """Deal rows to groups, of which the first is `ratio` times as large as the last."""
    shares = np.geomspace(ratio, 1, count)
    return rng.choice(count, size, p=shares / shares.sum())
