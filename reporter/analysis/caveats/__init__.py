"""Every caveat. Importing a module registers its rules, in the order of the report."""

# isort: off
from reporter.analysis.caveats import history, predictions, offsetting, follow_up, evidence
from reporter.analysis.caveats.rules import RULES, all_caveats, data_caveats

__all__ = [
    "RULES",
    "all_caveats",
    "data_caveats",
    "evidence",
    "follow_up",
    "history",
    "offsetting",
    "predictions",
]
