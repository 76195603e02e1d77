"""Every metric. Importing a module registers its metrics, in the order of the results table."""

from importlib import import_module

from reporter.analysis.metrics.definition import DEFINITIONS, catalogue, definitions

__all__ = ["DEFINITIONS", "catalogue", "definitions"]

for _module in (
    *("counts", "level", "exposure", "back_tests", "shape", "ranking", "accuracy", "classes"),
    *("horizons", "term_structure", "decisions", "subgroups", "sites", "periods", "update"),
    *("follow_up", "projected"),
):
    import_module(f"{__name__}.{_module}")
