"""The true value of any metric in a setting.

It is the metric's value in a population of evenly spread rows (Sobol's), with nobody lost. Bad
outcomes are oversampled and weighted down, so that rare events and long tails are well covered.
The errors of the calibration curve have a closed form, among each cohort's own predictions.
"""

from functools import cache

import numpy as np
from evidence.search.settings import UNIFORMS
from evidence.search.studies import Study, spec_with
from scipy.special import expit, logit, ndtri
from scipy.stats import qmc

from reporter.analysis.metrics import DEFINITIONS
from reporter.results.metric import Role

_OVERSAMPLING = 4
# These describe the follow-up that a cohort has, so their population loses cases as it does.
_AS_FOLLOWED = {"aalen_johansen", "harrell_c", "cox_slope"}
_CURVE_SHARES = {"ici": None, "e50": 0.5, "e90": 0.9, "emax": 1}
# Three shocks and their chances, which give the moments of a normal one up to the fifth.
_SHOCKS, _CHANCES = np.sqrt(3) * np.array([-1, 0, 1]), np.array([1, 4, 1]) / 6


@cache
def _uniforms():
    return qmc.Sobol(UNIFORMS + 1, seed=1).random_base2(16).T.clip(1e-9, 1 - 1e-9)


class Truth:
    def __init__(self, setting, questions):
        self._setting, self._questions, self._tables = setting, questions, {}

    def _population(self, is_complete, shock):
        if (is_complete, shock) not in self._tables:
            *uniforms, own = _uniforms()
            weights = _OVERSAMPLING * uniforms[0] ** (_OVERSAMPLING - 1)
            uniforms[0] = uniforms[0] ** _OVERSAMPLING
            shocks = ndtri(own) if shock is None else shock
            frame = self._setting.rows_at(np.array(uniforms), shocks, is_complete, w=weights)
            criteria = [
                question | {"metric": _measure(question["metric"]).name, "below": 0}
                for question in self._questions
                if _measure(question["metric"]).basis.has_cohort_row
                if _measure(question["metric"]).unit != "p_value"
                if (question["metric"] not in _AS_FOLLOWED) == is_complete
            ]
            criteria = [c | {"groups": "overall"} if c["groups"] == "g" else c for c in criteria]
            changes = {"design": {"weight": "w"}, "subgroups": [], "periods": None}
            changes["data"] = {"file": "cohort.csv"}
            criteria += [{"metric": "oe_ratio", "below": 0}]
            criteria += [{"metric": d.name, "below": 0} for d in _rating_aucs(self._setting)]
            study = Study(spec_with(self._setting, criteria, **changes))
            self._tables[is_complete, shock] = study.analyse(frame)[1].table
        return self._tables[is_complete, shock]

    def _value(self, metric, key, shock=None):
        table = self._population(metric not in _AS_FOLLOWED, shock)
        value = table.value(metric, key._replace(subgroup=None, level=None))
        return np.nan if value is None else value

    @property
    def rating_auc(self):
        table = self._population(True, None)
        return next(
            row.estimate for row in table if row.metric == table.metrics.name(Role.RATING_AUC)
        )

    def of(self, row, frame, new_shock):
        """Give the truth that a row estimates. A new site or period has the `new_shock`."""
        definition, key = DEFINITIONS[row.metric], row.key
        if row.metric in _CURVE_SHARES:
            frame = frame[frame.g == int(key.level)] if key.level else frame
            if frame.empty:
                return 0
            gaps, share = (
                abs(frame[key.model] - frame[f"true_{key.model}"]),
                _CURVE_SHARES[row.metric],
            )
            if share is None:
                return np.average(gaps, weights=frame.w)
            return np.quantile(gaps, share, weights=frame.w, method="inverted_cdf")
        if row.metric == "mse" and self._setting.tail == "Pareto α 1.6" and not key.versus:
            return np.inf  # so no criterion can be set at it
        if definition.summarises:
            return self._over_levels(definition, key, new_shock)
        if definition.unit == "total":
            cases = frame.w.sum() / (frame.imp.max() if "imp" in frame else 1)
            return self._value(row.metric, key) * cases / _uniforms().shape[1]
        return self._value(_measure(row.metric).name, key)

    def _over_levels(self, definition, key, new_shock):
        measure, (forth, back) = definition.summarises, (np.asarray, float)
        if Role.RATIO in measure.roles:
            if self._setting.layout == "periods" and definition.name.startswith("pooled"):
                return self._value(measure.name, key)
            forth, back = np.log, np.exp
        elif measure.bounds == (0, 1):
            forth, back = logit, expit
        shocks = _SHOCKS if self._setting.shock else [None] * 3
        values = forth([self._value(measure.name, key, shock) for shock in shocks])
        if definition.name.startswith("new_level"):
            return back(np.polyval(np.polyfit(_SHOCKS, np.nan_to_num(values), 2), new_shock))
        if definition.name.startswith("tau"):
            return np.sqrt(_CHANCES @ (values - _CHANCES @ values) ** 2).round(9)
        return back(_CHANCES @ values)


def _measure(name):
    """Give the metric that this one is a mean of over levels, or else itself."""
    definition = DEFINITIONS[name.removeprefix("equal_weight_")]
    return definition.summarises or definition


def _rating_aucs(setting):
    spec = spec_with(setting, [])
    return [d for d in DEFINITIONS.values() if Role.RATING_AUC in d.roles and d.applies(spec)]
