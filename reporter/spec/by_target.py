"""Settings that may differ by event and by horizon: `x`, `{event: x}`, `{horizon: x}` or both."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field

from reporter.errors import suggestion
from reporter.spec.base import Name, OrMapping, SpecProblem, repeated
from reporter.spec.outcome import BaseOutcome, Target

SCORE = "score"
HORIZON_MARK = "{horizon}"

_Value = TypeVar("_Value")
_Key = Annotated[Name, BeforeValidator(str)]
_Keyed = Annotated[dict[_Key, _Value], Field(min_length=1)]
ByTarget = OrMapping[_Value, _Keyed[OrMapping[_Value, _Keyed[_Value]]]]


def written(horizon: float | None) -> str:
    return f"{horizon:.15g}"


def _as_horizon(key: str) -> float | None:
    try:
        return float(key)
    except ValueError:
        return None


def is_by_event(setting: object, outcome: BaseOutcome) -> bool:
    return isinstance(setting, dict) and not setting.keys().isdisjoint(outcome.event_names)


def is_score(setting: object) -> bool:
    """Whether one event's setting is a score."""
    return isinstance(setting, dict) and list(setting) == [SCORE]


def of_event(setting: Any, outcome: BaseOutcome, event: str | None) -> Any:
    return setting.get(event) if is_by_event(setting, outcome) else setting


def of_target(setting: ByTarget[_Value] | None, outcome: BaseOutcome, at: Target) -> _Value | None:
    found = of_event(setting, outcome, at.event)
    if is_score(found):
        found = found[SCORE]
    if isinstance(found, dict):
        found = next((v for key, v in found.items() if _as_horizon(key) == at.horizon), None)
    if isinstance(found, str) and at.horizon:
        found = found.replace(HORIZON_MARK, written(at.horizon))
    return found  # type: ignore[no-any-return]


def check_keys(setting: object, outcome: BaseOutcome, *path: str, scores: bool = False) -> None:
    """Every key is an event or a horizon, and whatever is given by horizon is given for each."""
    if not isinstance(setting, dict):
        return
    events, horizons = outcome.event_names, [h for h in outcome.horizons if h]
    by_event = is_by_event(setting, outcome)
    is_by_horizon = horizons and all(_as_horizon(key) for key in setting)
    if by_event or not (is_by_horizon or (scores and is_score(setting))):
        for key in setting:
            if key not in events:
                raise SpecProblem(f"no such event. {suggestion(key, events)}", *path, key)
    for key, inner in setting.items() if by_event else [(None, setting)]:
        if isinstance(inner, dict) and not (scores and is_score(inner)):
            _check_horizons(inner, horizons, *path, *filter(None, [key]))


def _check_horizons(setting: dict[str, Any], horizons: Sequence[float], *path: str) -> None:
    for key, value in setting.items():
        if _as_horizon(key) not in horizons:
            advice = suggestion(key, list(map(written, horizons))) if horizons else "Remove it"
            raise SpecProblem(f"no such horizon. {advice}", *path, key)
        if isinstance(value, dict):
            raise SpecProblem("name the event first, and then the horizon", *path, key)
    given = [written(_as_horizon(key)) for key in setting]
    if twice := repeated(given):
        raise SpecProblem(f"the horizon {twice} is given twice", *path)
    if lacking := [name for name in map(written, horizons) if name not in given]:
        raise SpecProblem(f"add the horizon {lacking[0]}", *path)
