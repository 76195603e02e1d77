"""How well predictions order outcomes, and what acting on them would gain."""
