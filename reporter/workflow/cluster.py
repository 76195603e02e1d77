"""Dask's distributed workers, as an executor."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from reporter.errors import InputError, missing_extra

_WAIT_SECONDS = 10


@contextmanager
def workers_of(scheduler: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise missing_extra("--scheduler", "cluster") from None
    try:
        client = Client(scheduler, timeout=_WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No scheduler answers at {scheduler} ({error}).") from None
    with client:
        try:
            client.wait_for_workers(1, _WAIT_SECONDS)
        except TimeoutError:
            raise InputError(f"The scheduler at {scheduler} has no workers. Start one.") from None
        try:
            yield client.get_executor(pure=False)
        except KilledWorker:
            remedy = "Give each more memory, or fewer threads."
            raise InputError(f"Several workers died on the same periods. {remedy}") from None
