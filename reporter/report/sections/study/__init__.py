"""What was planned, and who was analysed."""
