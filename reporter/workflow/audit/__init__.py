"""Reading a built report back, and checking it."""
