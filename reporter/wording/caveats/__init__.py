"""Caveats in words.

Each function has a rule's name, takes that rule's facts, and gives its text or yields its
sentences. A number that has a row is read from the published table, so no sentence gives what is
withheld.
"""

from importlib import import_module

from reporter.wording.caveats.register import reworded, titled

__all__ = ["reworded", "titled"]

# Importing a module registers its wordings.
for _module in (
    "history",
    "sampling",
    "predictions",
    "offsetting",
    "amounts",
    "follow_up",
    "cohort",
):
    import_module(f"{__name__}.{_module}")
