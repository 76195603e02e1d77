"""Comparing and pooling levels, sites and periods."""
