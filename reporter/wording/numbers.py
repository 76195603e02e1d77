"""The former home of these."""

from reporter.wording import inline, joined, listed

__all__ = ["inline", "joined", "listed"]
