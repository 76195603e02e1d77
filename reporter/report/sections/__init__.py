"""The sections of a report or a plan. Each is one function from a view to its blocks."""
