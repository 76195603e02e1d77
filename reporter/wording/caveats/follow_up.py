"""Caveats on follow-up, in words."""

from reporter.results.key import Key
from reporter.wording import listed, number
from reporter.wording.caveats.phrases import at_horizon, counted_cases, model_of, place_of
from reporter.wording.caveats.register import Said, titled
from reporter.wording.findings import Speaker


@titled("Thin follow-up")
def thin_follow_up(voice: Speaker, keys: list[Key]) -> str:
    def described(key: Key) -> str:
        names = ("event_free", "largest_weight", "supported_horizon")
        followed, weight, longest = (voice.table.value(name, key) for name in names)
        weights = (
            f"weights up to {number(weight, 2)}"
            if weight
            else f"no risk {voice.verb('can')} be estimated"
        )
        reach = "too few to support any horizon"
        if longest is not None:
            reach = f"longest supported horizon {number(longest)} {voice.unit}"
        facts = f"{counted_cases(voice, followed)} followed to the horizon; {weights}; {reach}"
        return f"{place_of(voice, key)}{at_horizon(voice, key)} ({facts})"

    return (
        f"Follow-up to the horizon {voice.verb('is')} thin in {listed(list(map(described, keys)))}."
    )


@titled("Uneven censoring")
def uneven_censoring(voice: Speaker, key: Key, ratio: float) -> Said:
    between = f"levels of {voice.variable(key.subgroup)}"
    if not key.subgroup:
        between = f"the bins of {model_of(voice, key)}"
    remedies = {
        "strata": (" in each stratum", "Further strata"),
        "cox": (" given the Cox model's columns", "Further columns"),
        "by_risk": (" at each level of predicted risk", "Censoring strata"),
    }
    otherwise = ("", "Estimating them by risk, the default, or in strata")
    within, remedy = remedies.get(str(voice.spec.outcome.censoring_model), otherwise)
    yield (
        f"The rate of censoring {voice.verb('differs')} {number(ratio, 2)}-fold between {between}."
    )
    yield f"The weights {voice.verb('assume')} one rate{within}, so pooled risks may be biased."
    yield f"{remedy} can allow for this."


@titled("Drift over calendar time")
def calendar_drift(voice: Speaker, key: Key, ratio: float | None = None) -> str:
    size = f", {number(ratio, 2)} times as high for late starters as for early" if ratio else ""
    return (
        f"Given the predictions, the rate of {voice.outcome(key)} {voice.verb('moves')} with the "
        f"start date{size}. "
        "The results average over those dates and may not hold for new cases. If late starters "
        "were followed for less time, the results also lean towards the early ones."
    )
