"""Drafting, locking and amending a plan, and keeping its history."""
