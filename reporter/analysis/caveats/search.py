"""The caveat for a gap that the search confirmed."""

from reporter.analysis.caveats.rules import Evidence, Raised, rule, whose
from reporter.wording.numbers import fixed, joined


@rule("Gap found by the search", "general")
def unplanned_gap(evidence: Evidence, _: str | None) -> Raised | None:
    sentences = []
    for conditions, is_confirmed, inside, outside in evidence.candidates:
        if not is_confirmed:
            continue
        ratios = [side.ratio.estimate for side in (inside, outside)]
        numbers = ""
        if ratios[0] is not None and ratios[1] is not None:
            numbers = f": {fixed(ratios[0], 2)} against {fixed(ratios[1], 2)}"
        sentences.append(
            f"Where {' and '.join(conditions)}, observed ÷ predicted for "
            f"{whose(evidence, inside.ratio.key)} differs from elsewhere{numbers}."
        )
    if not sentences:
        return None
    closing = (
        f"That is among {evidence.case}s that did not choose the group. It changes no verdict, and "
        "is a candidate for the next plan."
    )
    return Raised(joined(*sentences, closing), major=True)
