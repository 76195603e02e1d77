"""Page one, and the verdicts and issues that follow it."""
