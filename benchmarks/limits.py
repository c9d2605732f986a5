"""What this machine can do at most for skip-gram: ``python -m benchmarks.limits``."""

import time

import numpy as np

from benchmarks.harness import THREADS, table
from gravec.kernels import pool, simd
from gravec.kernels.jit import kernel

DIM, LOOPS, ROWS = 128, 30_000_000, 2 * 317_080


@kernel
def multiply_add(out):
    """Sixteen independent chains of 16 lanes, which keeps every arithmetic unit busy."""
    x = simd.load(out, 0, simd.zeros(256))
    for _ in range(LOOPS):
        x = simd.fma(x, 0.5, 1.0)
    simd.store(out, 0, x)


@kernel
def touch(rows, order):
    """Read and write whole rows in a random order, fetching ahead."""
    for i in range(len(order) - 16):
        for k in range(0, DIM, 16):
            simd.prefetch_to_write(rows, order[i + 16] * DIM + k)
            at = order[i] * DIM + k
            simd.store(rows, at, simd.load(rows, at, simd.zeros(16)) + 1.0)


def per_second(work, count):
    times = []
    for _ in range(4):
        start = time.perf_counter()
        pool.run(work, THREADS)
        times.append(time.perf_counter() - start)
    return THREADS * count / min(times)


if __name__ == "__main__":
    rows = simd.aligned_zeros(ROWS, DIM)
    orders = np.random.default_rng(0).integers(ROWS, size=(THREADS, 2_000_000))
    flops = per_second(lambda _: multiply_add(np.arange(256, dtype="f4")), 2 * 256 * LOOPS)
    touched = per_second(lambda worker: touch(rows, orders[worker]), orders.shape[1])
    row = table("Limit", "Measured")
    row("float32 arithmetic", f"{flops / 1e9:.0f} GFLOP/s")
    row("Random rows of 128 floats, read and written", f"{touched / 1e6:.0f} million a second")
