"""The plan: the spec's analytic settings, with everything that they leave to the predictions."""

import hashlib
import json
from typing import Any, Literal

from reporter.spec.base import Section
from reporter.spec.model import Spec

LinkName = Literal["logit", "cloglog", "log", "identity"]

# These say where the data are and how the report looks. They change no number.
_UNLOCKED = ("profile", "privacy", "report")
_LOCKED_DATA_KEYS = ("id", "control_totals")


def digest(value: Any) -> str:
    """SHA-256 of a JSON value, whatever the order of its keys."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def settings_of(spec: Spec) -> dict[str, Any]:
    """The locked part of a spec, with every default written out."""
    settings = spec.model_dump(mode="json", exclude=set(_UNLOCKED))
    settings["data"] = {key: settings["data"][key] for key in _LOCKED_DATA_KEYS}
    return settings


class ForecastPlan(Section):
    """What is fixed for one model's predictions of one event."""

    edges: tuple[float, ...] | None  # None where the bins are grades
    link: LinkName
    knots: tuple[float, ...]  # on the link's scale
    ratio_edges: tuple[float, ...] | None  # double lift: this model over the first


class Plan(Section):
    settings: dict[str, Any]
    primary_model: str
    digests: dict[str, str]
    levels: dict[str, tuple[str, ...]]  # by subgroup
    grades: tuple[str, ...] | None
    forecasts: dict[str, dict[str, ForecastPlan]]  # by model, then event

    @property
    def fingerprint(self) -> str:
        return digest(self.model_dump(mode="json"))

    def bin_count(self, model: str, event: str) -> int:
        edges = self.forecasts[model][event].edges
        return len(edges) - 1 if edges else len(self.grades or ())

    def spec(self, like: Spec) -> Spec:
        """The spec that was locked, reading its data as `like` does."""
        models = self.settings["models"]
        spec = Spec.model_validate(
            self.settings
            | {key: getattr(like, key) for key in _UNLOCKED}
            | {"data": like.data.model_dump() | self.settings["data"]}
            | {"models": {self.primary_model: models[self.primary_model]} | models}
        )
        spec._origin = like.origin
        return spec
