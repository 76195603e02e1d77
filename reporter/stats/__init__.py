"""Estimators on NumPy arrays. Nothing here knows of specs, files or reports."""
