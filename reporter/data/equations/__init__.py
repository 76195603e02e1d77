"""Derived columns: evaluated, checked against worked examples, and set against stored ones."""
