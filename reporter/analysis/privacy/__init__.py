"""Withholding small counts, and whatever would give them back."""

from reporter.analysis.privacy.withhold import shows_small_counts

__all__ = ["shows_small_counts"]
