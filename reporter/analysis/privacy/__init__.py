"""The one gate between the analysis and all that is published."""

from reporter.analysis.privacy.gate import publishable

__all__ = ["publishable"]
