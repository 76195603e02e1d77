"""From an influence function and a design to a standard error, an interval or a test."""
