"""Every metric. Importing a module registers its metrics, in the order of the results table."""

# isort: off
from reporter.analysis.metrics import counts, level, ranking, shape, accuracy, decisions, derived
from reporter.analysis.registry import METRICS

__all__ = ["METRICS", "accuracy", "counts", "decisions", "derived", "level", "ranking", "shape"]
