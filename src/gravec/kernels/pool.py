"""The one thread pool.

Kernels are serial and release the GIL. Numba's own parallel layers are not used: one kills a
forked child and the other aborts on concurrent calls.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

_MOST_THREADS = 4096
_limit: ContextVar[int | None] = ContextVar("threads", default=None)


class _Shared:
    """The state of this process. Threads do not survive a fork, so a child starts afresh."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        # Threads start only when no idle one is left, so this is a ceiling and not a cost.
        self.executor = ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="gravec")
        self.lock = threading.Lock()
        self.blas_requests: list[int] = []
        self.blas_limits = ExitStack()


_shared = _Shared()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared.reset)


def cpus() -> int:
    """The CPUs that this process may use, by its affinity and its container's quota."""
    return _cpus(os.process_cpu_count())


@cache
def _cpus(affinity: int | None) -> int:
    """The quota is read from files, so only once for each size of the affinity."""
    from joblib import cpu_count

    return cpu_count()


def count() -> int:
    """The number of threads that the current job may use.

    Batch systems and users on shared machines state their share in ``OMP_NUM_THREADS``.
    """
    share = os.environ.get("OMP_NUM_THREADS", "")
    return _limit.get() or min(cpus(), (share.isdecimal() and int(share)) or _MOST_THREADS)


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Run the block on ``n_jobs`` threads, BLAS included. None or -1 keeps the current count."""
    with _limit.set(count() if n_jobs in (None, -1) else n_jobs), _blas_limit(min(count(), cpus())):
        yield


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, which must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def openmp() -> Any:
    """Hold scikit-learn, which must be imported already, to the current count for a block."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(min(count(), cpus()), "openmp")


def serial_blas() -> Any:
    """Keep BLAS on one thread, for a block or a function that shares out its work by the pool."""
    return _blas_limit(1)


@contextmanager
def _blas_limit(limit: int) -> Iterator[None]:
    # The limit is process-wide, so the lowest request holds and the last to end restores it.
    _change_blas(lambda requests: requests.append(limit))
    try:
        yield
    finally:
        _change_blas(lambda requests: limit in requests and requests.remove(limit))


def _change_blas(change: Callable[[Any], object]) -> None:
    shared = _shared
    with shared.lock:
        before = min(shared.blas_requests, default=None)
        change(shared.blas_requests)
        if (limit := min(shared.blas_requests, default=None)) != before:
            shared.blas_limits.close()
            if limit:
                shared.blas_limits.enter_context(_blas().limit(limits=limit))


def run(work: Callable[[int], object], workers: int) -> None:
    """Call ``work(0)`` here and ``work(1)`` to ``work(workers - 1)`` in the pool, and wait."""
    futures = [_shared.executor.submit(work, worker) for worker in range(1, workers)]
    try:
        work(0)
    finally:
        wait(futures)
    for future in futures:
        future.result()


def for_ranges(work: Callable[[int, int], object], total: int, grain: int) -> None:
    """Call ``work(start, stop)`` on ranges of ``grain`` items that cover ``total``.

    Threads take the next range as they become free. The ranges do not depend on the thread
    count, and Ctrl-C or an error takes effect between them.
    """
    starts = iter(range(0, total, grain))

    def drain(worker: int) -> None:
        try:
            for start in starts:
                work(start, min(start + grain, total))
        finally:
            for _ in starts:  # Leaves nothing for the other threads to start.
                pass

    run(drain, min(count(), -(-total // grain)))


def map_ranges[T](work: Callable[[int, int], T], total: int, grain: int) -> list[T]:
    """As ``for_ranges``, and return what ``work`` gives for each range, in order."""
    results: dict[int, T] = {}

    def keep(start: int, stop: int) -> None:
        results[start] = work(start, stop)

    for_ranges(keep, total, grain)
    return [results.pop(start) for start in sorted(results)]
