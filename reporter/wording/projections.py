"""What a plan's projections assume and lack, in words."""

from reporter.spec.model import Spec
from reporter.wording.numbers import listed

# By the key of `assume` that would tell it.
UNKNOWNS = {
    "lost": "how many will be lost",
    "dispersion": "how far outcomes will vary",
    "correlation": "how alike a cluster's rows will be",
    "design_effect": "what weights or imputation will do",
}


def assumed(spec: Spec) -> str:
    assume = spec.assume
    given = (
        (assume.lost and 100 * assume.lost, "{:.3g}% are lost before the horizon"),
        (assume.dispersion, "an outcome’s variance is {:,.12g} times its mean"),
        (assume.correlation, "rows in a cluster have a correlation of {:g}"),
        (assume.design_effect, "the design multiplies variances by {:g}"),
    )
    parts = [words.format(value) for value, words in given if value is not None]
    return f"Projections assume that {listed(['the first model is right', *parts])}."
