"""What is fixed before outcomes are read: bins, subgroups, the lock and its history."""
