"""Work shared among the processor's cores. No result depends on how many there are."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, MutableSequence, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from mmap import mmap
from typing import Any, TypeVar, cast

from threadpoolctl import threadpool_limits

_Result = TypeVar("_Result")
Progress = Callable[[float], None]  # told the share of the work that is done
_Walk = Callable[[], dict[int, Any]]

_MOST_WORKERS = 4
_TAKEN, _DONE = 1, 2
_is_worker: ContextVar[bool] = ContextVar("is_worker", default=False)


def free_cores() -> int:
    if _is_worker.get():
        return 1
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(count or 1, _MOST_WORKERS)


def can_fork() -> bool:
    """A copy of the process shares the rows and has no interpreter lock to wait for. It is unsafe
    on other systems, and where another thread could be holding something that the copy needs."""
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def as_worker() -> Iterator[None]:
    """Within it, no further work is shared out."""
    token = _is_worker.set(True)
    try:
        yield
    finally:
        _is_worker.reset(token)


class _OneBlasThread:
    """Its sums would otherwise depend on the number of cores. The limit belongs to the process,
    so it is lifted only by the last analysis to leave."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(threadpool_limits(1, "blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


ONE_BLAS_THREAD = _OneBlasThread()


def side_by_side(
    tasks: Sequence[Callable[[], _Result]], workers: int, progress: Progress | None = None
) -> list[_Result]:
    """The caller is one of the workers. Each takes a stretch of neighbouring tasks, which can
    then share what they have worked out, and afterwards helps the others from their far ends."""
    count = len(tasks)
    workers = min(workers, count)
    if not count:
        return []
    # In memory that a fork shares. If two workers take a task at once, it is only done twice.
    states = cast(MutableSequence[int], mmap(-1, count))

    def walk(worker: int) -> dict[int, _Result]:
        start, stop = (count * each // workers for each in (worker, worker + 1))
        results = {}
        for number in (*range(start, stop), *reversed(range(count))):
            if not states[number]:
                states[number] = _TAKEN
                results[number] = tasks[number]()
                states[number] = _DONE
                if progress and not worker:
                    progress(states[:].count(_DONE) / count)
        return results

    with ExitStack() as stack:
        if workers > 1:
            stack.enter_context(as_worker())
        begin = _in_a_fork if can_fork() else _in_a_thread
        others = [stack.enter_context(begin(partial(walk, each))) for each in range(1, workers)]
        # After an error or Ctrl-C, a thread finds nothing left to take.
        stack.callback(states.__setitem__, slice(None), bytes([_TAKEN]) * count)
        results = walk(0)
        for other in others:
            results |= other()
    if progress:
        progress(1)
    return [results[number] for number in range(count)]


@contextmanager
def _in_a_thread(walk: _Walk) -> Iterator[_Walk]:
    pool = ThreadPoolExecutor(1)
    try:
        yield pool.submit(copy_context().run, walk).result
    finally:
        pool.shutdown(wait=False)


@contextmanager
def _in_a_fork(walk: _Walk) -> Iterator[_Walk]:
    from multiprocessing import current_process, get_context

    import scipy.special  # noqa: F401  # now, or each fork would load it for itself

    if current_process().daemon:  # as in a caller's own pool, which allows it no children
        yield dict
        return
    context = get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run() -> None:
        receiver.close()
        try:
            sender.send(walk())
        except BaseException as error:
            sender.send(error)

    def results() -> dict[int, Any]:
        try:
            answer = receiver.recv()
        except EOFError:  # the system kills the largest process when memory runs out
            raise MemoryError from None
        if isinstance(answer, BaseException):
            raise answer
        return cast(dict[int, Any], answer)

    process = context.Process(target=run, daemon=True)
    with receiver:
        with sender, warnings.catch_warnings():
            # It is about the idle threads of Arrow, which the copy does not use.
            warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
            process.start()
        try:
            yield results
        finally:
            process.kill()
            process.join()
