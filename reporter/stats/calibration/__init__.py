"""Regressions of outcomes on predictions, and the losses that score them."""
