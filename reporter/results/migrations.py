"""Reading the results.json of earlier releases."""

from typing import Any

RESULTS_FORMAT = 3

Stored = dict[str, Any]


def _results_1_to_2(stored: Stored) -> Stored:
    """Rows gained their horizon. Findings were not stored, and are left to be worked out."""
    horizon = {"horizon": stored["plan"]["settings"]["outcome"].get("horizon")}
    lists = ("results", "criteria", "original_criteria", "series")
    rows = {name: [row | horizon for row in stored[name]] for name in lists}
    # An earlier plan's verdicts were for its own horizon, which only the lock has.
    rows["original_criteria"] = [row | {"horizon": None} for row in stored["original_criteria"]]
    return stored | rows | {"format": 2, "findings": []}


def _results_2_to_3(stored: Stored) -> Stored:
    """Caveats and the search gained the facts behind their words."""
    caveats = [caveat | {"facts": None} for caveat in stored["caveats"]]
    search = [found | {"rule": found["conditions"]} for found in stored.get("search", ())]
    return stored | {"format": 3, "caveats": caveats, "search": search}


def migrated_results(stored: Stored) -> Stored:
    for step in (_results_1_to_2, _results_2_to_3)[stored["format"] - 1 :]:
        stored = step(stored)
    return stored
