"""The exit statuses of the command."""

CHECK_FAILED, BAD_INPUT, OUR_FAULT, INTERRUPTED, TERMINATED = 1, 2, 3, 130, 143


class CheckFailed(Exception):
    """The only way to exit status 1."""
