"""The caveat for a gap that the search confirmed."""

from reporter.analysis.caveats.rules import Evidence, Raised, rule


@rule("general")
def unplanned_gap(evidence: Evidence, _: str | None) -> Raised | None:
    is_confirmed = any(candidate.is_confirmed for candidate in evidence.candidates)
    return Raised({}, major=True) if is_confirmed else None
