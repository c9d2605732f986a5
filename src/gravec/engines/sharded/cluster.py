"""The connection to Ray, which no other module imports."""

import logging
import re
import socket
import statistics
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from typing import Any, Self

from gravec import __version__, memory
from gravec.errors import ClusterError, GravecError, ParameterError, TooLargeError, import_extra
from gravec.kernels import pool

type Ref = Any  # Ray's name for a value on the cluster. A task receives the value itself.

# Rebuilding a lost block counts as a retry. A task that always dies must still end the run.
_RETRIES = 20
_FEWEST_PARTS, _MOST_PARTS = 4, 256
# A task has two partitions, each as it arrives, as it is worked on and as it leaves.
_PARTS_HELD = 6
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


@dataclass(frozen=True)
class Cluster:
    """Room for ``slots`` tasks at once, each with ``threads`` threads and ``room`` bytes.

    Ray's object stores hold ``store`` bytes in all. Tables have ``parts`` partitions.
    """

    ray: Any
    remote: Any
    threads: int
    slots: int
    room: float
    store: float
    parts: int = _FEWEST_PARTS

    def sized_for(self, n_bytes: float, worthwhile: int) -> Self:
        """With two partitions for each slot, as far as they are ``worthwhile``, and in any case
        with enough of them for a job of ``n_bytes`` to fit."""
        needed = _PARTS_HELD * n_bytes / self.room
        if needed > _MOST_PARTS:
            raise TooLargeError(
                f"A task would need about {memory.size_text(needed / _MOST_PARTS * self.room)} of "
                f"memory, and has {memory.size_text(self.room)}. Use a smaller dim, or larger "
                "machines, or give each task more of a machine with `n_jobs`."
            )
        busy = min(2 * self.slots, worthwhile, _MOST_PARTS)
        return replace(self, parts=2 * int(-(-max(needed, busy, _FEWEST_PARTS) // 2)))

    def put(self, value: Any) -> Ref:
        """Store a value that many tasks take. They share its arrays, and cannot write to them."""
        return self.ray.put(value)

    def run(self, function: Callable[..., Any], *args: Any, returns: int = 1) -> Any:
        """Start ``function(*args)``. Gives a reference, or a list if ``returns`` is above 1."""
        name = getattr(function, "__name__", "task").lstrip("_")
        task = self.remote.options(num_returns=returns, name=f"gravec.{name}")
        return task.remote(__version__, self.threads, returns, function, *args)

    def get(self, refs: list[Ref], pending: Iterable[Ref] = ()) -> list[Any]:
        """Wait for values. A task's error is raised here. Ctrl-C cancels the tasks, and those
        that are ``pending`` behind them."""
        try:
            values = self.ray.get(refs)
        except self.ray.exceptions.RayError as error:
            cause = getattr(error, "cause", error)
            raise ClusterError(f"A task failed on Ray: {type(cause).__name__}: {cause}") from error
        except KeyboardInterrupt:
            for ref in (*pending, *refs):
                self.ray.cancel(ref)
            raise
        if refusal := _refusal(values):
            raise refusal
        return values


def pack(value: Any) -> bytes:
    """A value in the form in which Ray sends it, functions included."""
    from ray import cloudpickle

    return cloudpickle.dumps(value)


def unpack(packed: bytes) -> Any:
    from ray import cloudpickle

    return cloudpickle.loads(packed)


def _task(
    version: str, threads: int, returns: int, function: Callable[..., Any], *args: Any
) -> Any:
    """gravec's own errors pass from task to task as values. Raised, each would be logged in full
    for every task that waits on it."""
    try:
        if version != __version__:
            raise ClusterError(f"A worker has gravec {__version__}. Install {version} everywhere.")
        if refusal := _refusal(args):
            raise refusal
        with pool.threads(threads):
            return function(*args)
    except GravecError as error:
        return error if returns == 1 else [error] * returns


def _refusal(values: Iterable[Any]) -> GravecError | None:
    return next((value for value in values if isinstance(value, GravecError)), None)


@contextmanager
def connected(address: str, n_jobs: int | None) -> Iterator[Cluster]:
    """A running cluster, with ``n_jobs`` threads for each task; by default, a whole machine.

    It never starts one. A connection that the caller has made is used, and left open.
    """
    if not isinstance(address, str) or not re.fullmatch(r"auto|[^/\s]+:\d{1,5}", address):
        raise ParameterError(
            f"ray_address must be 'auto' or HOST:PORT, not {address!r}. gravec joins a running "
            "cluster, such as one from `ray start --head`, and never starts one."
        )
    ray = import_extra("ray", "ray", "ray_address")
    if ray.is_initialized():
        if address not in ("auto", current := ray.get_runtime_context().gcs_address):
            raise ParameterError(
                f"This process is connected to the Ray cluster at {current}. Pass "
                f"ray_address='auto' to use it, or call ray.shutdown() to move to {address}."
            )
        yield _survey(ray, n_jobs)
        return
    try:
        with redirect_stdout(sys.stderr):  # Ray prints its news of lost workers.
            _join(ray, address)
            yield _survey(ray, n_jobs)
    finally:
        ray.shutdown()


def _join(ray: Any, address: str) -> None:
    from ray._private import ray_constants

    host, _, port = address.rpartition(":")
    outward = ray_constants.ENABLE_RAY_CLUSTER
    try:
        if host:  # Ray itself would try a dead address for minutes.
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        # Left alone, Ray swaps a loopback address for the machine's address on the network.
        ray_constants.ENABLE_RAY_CLUSTER = outward and host not in ("", *_LOOPBACK)
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, OverflowError, RuntimeError, ray.exceptions.RayError) as error:
        raise ClusterError(
            f"Cannot join a Ray cluster at {address}: {str(error).rstrip('.')}. Run gravec on a "
            "machine of a running cluster; `ray status` shows whether there is one."
        ) from None
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = outward


def _survey(ray: Any, n_jobs: int | None) -> Cluster:
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    if not (cpus := [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1]):
        raise ClusterError("No node of the Ray cluster has a CPU. Add a worker with `ray start`.")
    threads = statistics.median_high(cpus) if n_jobs is None or n_jobs == -1 else n_jobs
    if threads > max(cpus):
        raise ParameterError(
            f"n_jobs is {threads}, but no node of the Ray cluster has more than {max(cpus)} CPUs."
        )
    useful = [node for node in nodes if node.get("CPU", 0) >= threads]
    slots = [int(node["CPU"] // threads) for node in useful]
    room = min(
        (node.get("memory", 0) + node["object_store_memory"]) / count
        for node, count in zip(useful, slots, strict=True)
    )
    remote = ray.remote(num_cpus=threads, max_retries=_RETRIES)(_task)
    store = sum(node["object_store_memory"] for node in useful)
    return Cluster(ray, remote, threads, sum(slots), room, store)
