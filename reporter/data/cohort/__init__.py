"""Values to a cohort: checks, joins and exclusions."""

from reporter.data.cohort.checked import Accounting, Cohort, Predictions

__all__ = ["Accounting", "Cohort", "Predictions"]
