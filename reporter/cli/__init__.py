"""The `reporter` command: running it, and turning whatever stops it into an exit status."""

import errno
import io
import os
import sys
import traceback

from reporter.cli import process, terminal
from reporter.cli.commands import app
from reporter.cli.statuses import (
    BAD_INPUT,
    CHECK_FAILED,
    INTERRUPTED,
    OUR_FAULT,
    TERMINATED,
    CheckFailed,
)
from reporter.cli.terminal import say
from reporter.errors import InputError
from reporter.files import file_errors

_CHECK_FAILED_IN_CHILD = 101  # libraries exit with 1 too


def main() -> None:
    is_capped = process.memory_cap() is not None
    if is_capped and (status := process.status_of_child()) is not None:
        if status == _CHECK_FAILED_IN_CHILD:
            sys.exit(CHECK_FAILED)
        sys.exit(status if status in (0, BAD_INPUT, INTERRUPTED, TERMINATED) else _out_of_memory())
    _tune_process()
    status = _run(is_capped)
    sys.exit(_CHECK_FAILED_IN_CHILD if is_capped and status == CHECK_FAILED else status)


def _tune_process() -> None:
    process.tune()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=terminal.PLAIN_SIGNS)


def _run(is_capped: bool) -> int:
    """Run the command, say what stopped it, and give the exit status."""
    try:
        with file_errors():
            app(prog_name="reporter")
    except CheckFailed:
        return CHECK_FAILED
    except SystemExit as stop:
        if stop.code in (INTERRUPTED, TERMINATED):
            say("Interrupted. No file was left half written.", error=True)
        # Typer exits with 1 when a pipe is closed.
        return BAD_INPUT if stop.code == CHECK_FAILED else int(stop.code or 0)
    except InputError as error:
        if is_capped and _is_want_of_memory(error.__context__):
            return _out_of_memory()
        say(f"Error: {error}", error=True)
        return BAD_INPUT
    except Exception as error:
        if is_capped or isinstance(error, MemoryError):
            return _out_of_memory(error)
        say(f"{traceback.format_exc()}Error: this is a fault in reporter. Please report it.", True)
        return OUR_FAULT
    return 0


def _is_want_of_memory(cause: BaseException | None) -> bool:
    """Whether a worker process died, or the system refused memory."""
    # Arrow passes on the system's words, but not its number.
    is_refusal = any(os.strerror(number) in str(cause) for number in (errno.ENOMEM, errno.EAGAIN))
    return is_refusal or isinstance(cause, MemoryError | ChildProcessError)


def _out_of_memory(cause: Exception | None = None) -> int:
    message = "Out of memory. Use a larger machine, or fewer models or subgroups."
    if cap := process.memory_cap():
        message = (
            f"Out of memory under the limit of {cap:,} MB that ulimit sets. Raise it: a small "
            "study needs up to 1,000 MB, and a large one several times that."
        )
    if cause and not isinstance(cause, MemoryError):
        message += f" The run ended in {type(cause).__name__}; without the limit you would see why."
    say(f"Error: {message}", error=True)
    return BAD_INPUT
