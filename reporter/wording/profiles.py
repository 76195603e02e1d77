"""Each field's vocabulary, and the order in which its reviewers read."""

from dataclasses import dataclass, field, replace

from reporter.results.metric import Metric
from reporter.spec.model import Spec
from reporter.spec.presentation import Profile
from reporter.wording import capital


@dataclass(frozen=True)
class Vocabulary:
    case: str = "case"
    observed: str = "observed"
    predicted: str = "predicted"
    ratio: str = "O/E"
    cohort: str = "Whole cohort"
    titles: dict[str, str] = field(default_factory=dict)
    order: tuple[str, ...] = ("calibration", "discrimination", "subgroups", "use")
    aside: tuple[str, ...] = ()  # the exhibits of other fields, which are left to the supplement
    own: tuple[str, ...] = ()  # the exhibits that other fields lack

    def label(self, metric: Metric) -> str:
        words = {"cases": f"{self.case}s", "observed": self.observed, "predicted": self.predicted}
        return capital(metric.label.format(ratio=self.ratio, **words))


VOCABULARIES: dict[Profile, Vocabulary] = {
    "general": Vocabulary(),
    "clinical": Vocabulary(
        case="patient",
        titles={
            "plan": "Protocol and history",
            "cohort": "Participants",
            "discrimination": "Discrimination and overall accuracy",
            "use": "Clinical utility",
        },
        order=("discrimination", "calibration", "use", "subgroups"),
    ),
    "credit": Vocabulary(
        case="account",
        cohort="Whole portfolio",
        titles={
            "cohort": "Portfolio",
            "calibration": "Predictive ability",
            "discrimination": "Discriminatory power and accuracy",
            "subgroups": "Segments",
            "use": "Back-test and cut-offs",
            "horizons": "Term structure",
        },
        order=("calibration", "use", "horizons", "discrimination", "subgroups"),
        aside=(
            "decision_curve",
            "smooth_curve",
            "random_effects",
            "stability_chart",
            "other_scores",
            "lorenz",
        ),
        own=("models_by_level",),
    ),
    "actuarial": Vocabulary(
        case="record",
        observed="actual",
        predicted="expected",
        ratio="A/E",
        cohort="Whole portfolio",
        titles={
            "cohort": "Data and reconciliation",
            "calibration": "Actual against expected",
            "subgroups": "Experience by segment",
            "use": "Lift and use",
        },
        order=("calibration", "subgroups", "use", "discrimination"),
        aside=(
            "decision_curve",
            "smooth_curve",
            "random_effects",
            "level_grid",
            "totals",
            "lorenz",
            "other_lifts",
            "other_scores",
        ),
        own=("models_by_level", "one_way", "dislocation"),
    ),
}


def words_for(spec: Spec) -> Vocabulary:
    """A row is a patient or an account only if an id shows that none appears twice."""
    words = VOCABULARIES[spec.profile]
    if spec.profile == "credit" and not spec.is_probability:  # an amount has no cut-offs
        words = replace(words, titles=words.titles | {"use": "Back-test"})
    if spec.profile == "credit" and spec.periods:  # the AUC over time takes its place
        words = replace(words, aside=(*words.aside, "roc"))
    return words if spec.data.id and not spec.design.cluster else replace(words, case="row")
