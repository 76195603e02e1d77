"""Every caveat. Importing a module registers its rules, in the order of the report."""

from importlib import import_module

from reporter.analysis.caveats.rules import RULES, all_caveats, data_caveats

__all__ = ["RULES", "all_caveats", "data_caveats"]

for _module in (
    "history",
    "sampling",
    "scale",
    "predictions",
    "offsetting",
    "amounts",
    "follow_up",
    "cohort",
):
    import_module(f"{__name__}.{_module}")
