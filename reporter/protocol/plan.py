"""A plan: the rules of an analysis (its protocol), bound to the data of its first run."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import RootModel

from reporter.protocol.migrations import PLAN_FORMAT, migrated_plan, plan_format
from reporter.spec.base import Section
from reporter.spec.model import Spec
from reporter.spec.outcome import Target
from reporter.spec.published import without_ids

LinkName = Literal["logit", "cloglog", "cloglog_binomial", "log", "identity"]

# These say where the data are and how the report looks. They change no number.
_UNLOCKED = ("profile", "privacy", "report")
_LOCKED_DATA_KEYS = ("id", "control_totals")


def digest(value: Any) -> str:
    """SHA-256 of a JSON value, whatever the order of its keys."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def settings_of(spec: Spec) -> dict[str, Any]:
    """The locked part of a spec, with every default written out."""
    # The hash of the id column already fixes which rows a rule on ids leaves.
    settings = without_ids(spec).model_dump(mode="json", exclude=set(_UNLOCKED))
    settings["data"] = {key: settings["data"][key] for key in _LOCKED_DATA_KEYS}
    return settings


def target_name(target: Target) -> str:
    """For a plan with several horizons."""
    return f"{target.event} @ {target.horizon or 0:.15g}"


class FixedForecast(Section):
    """What is fixed for one model's predictions of one event."""

    edges: tuple[float, ...] | None  # None where the bins are grades
    link: LinkName
    knots: tuple[float, ...]  # on the link's scale
    ratio_edges: tuple[float, ...] | None  # double lift: this model over the first
    strata_edges: tuple[float, ...] | None  # of risk, within which censoring is estimated
    grades: tuple[str, ...] | None = None  # where they are not the protocol's


class Protocol(Section):
    """The spec's analytic settings, with everything that they leave to the predictions."""

    settings: dict[str, Any]
    primary_model: str
    levels: dict[str, tuple[str, ...]]  # by subgroup
    grades: tuple[str, ...] | None
    forecasts: dict[str, dict[str, FixedForecast]]  # by model, then event or `target_name`

    def forecast(self, model: str, target: Target) -> FixedForecast:
        fixed = self.forecasts[model]
        return fixed.get(target_name(target)) or fixed[str(target.event)]

    def grades_of(self, model: str, target: Target) -> tuple[str, ...]:
        """Empty if its bins lie between edges."""
        fixed = self.forecast(model, target)
        return () if fixed.edges else fixed.grades or self.grades or ()

    def bin_count(self, model: str, target: Target) -> int:
        edges = self.forecast(model, target).edges
        return len(edges) - 1 if edges else len(self.grades_of(model, target))

    def spec(self, like: Spec) -> Spec:
        """The spec that was locked, reading its data as `like` does."""
        models = self.settings["models"]
        spec = Spec.model_validate(
            self.settings
            | {key: getattr(like, key) for key in _UNLOCKED}
            | {"data": like.data.model_dump() | self.settings["data"]}
            | {"models": {self.primary_model: models[self.primary_model]} | models}
        )
        return spec.with_origin(like.origin)


class Additions(Section):
    """Levels and grades that a later period has, and its plan did not know."""

    levels: dict[str, tuple[str, ...]]  # by subgroup
    grades: dict[str, tuple[str, ...]]  # by model

    def added_to(self, protocol: Protocol) -> Protocol:
        """They come last, so that the planned bins keep their numbers."""
        if not (self.levels or self.grades):
            return protocol
        levels = {name: own + self.levels.get(name, ()) for name, own in protocol.levels.items()}
        forecasts = dict(protocol.forecasts)
        for model, new in self.grades.items():
            forecasts[model] = {
                name: fixed.model_copy(
                    update={"grades": (fixed.grades or protocol.grades or ()) + new}
                )
                for name, fixed in forecasts[model].items()
            }
        return protocol.model_copy(update={"levels": levels, "forecasts": forecasts})


@dataclass(frozen=True)
class Run:
    """The data of one analysis, by their SHA-256 hashes."""

    columns: dict[str, str]  # ids, predictions and subgroup columns, by name
    outcomes: str | None = None  # None until they are read


class Plan(RootModel[dict[str, Any]]):
    """Kept as it was written, so that its fingerprint holds in every later release."""

    @classmethod
    def of(cls, protocol: Protocol, run: Run) -> "Plan":
        return cls(
            {"format": PLAN_FORMAT, **protocol.model_dump(mode="json"), "digests": run.columns}
        )

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Plan":
        return cls(stored)

    def to_dict(self) -> dict[str, Any]:
        return self.root

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.root)

    @cached_property
    def protocol(self) -> Protocol:
        current = migrated_plan(self.root)
        return Protocol.model_validate({name: current[name] for name in Protocol.model_fields})

    @property
    def run(self) -> Run:
        return Run(self.root["digests"])

    @property
    def format(self) -> int:
        return plan_format(self.root)

    def reading(self, spec: Spec) -> Spec:
        """`spec`, set to read labels as they were read when this plan hashed them."""
        return spec.with_origin(has_format_1_labels=self.format == 1)

    def spec(self, like: Spec) -> Spec:
        """The spec that was locked. It lists no ids, so any rules on them are those of `like`."""
        locked = self.protocol.spec(like)
        if locked.id_rules and like.id_rules:
            others = [rule for rule in locked.eligibility if rule not in locked.id_rules]
            locked = locked.model_copy(update={"eligibility": (*others, *like.id_rules)})
        return self.reading(locked)
