"""A standing plan: each period alone, beside the one before, and all of them together."""
