"""Random numbers from a counter (SplitMix64), so that no result depends on the thread.

A piece of work takes ``stream(seed, its index)`` and reads ``uniform(stream, 0)``,
``uniform(stream, 1)`` and so on, in any order.
"""

import numpy as np

from gravec.kernels.jit import inline

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def subseed(seed: int, *purpose: int) -> int:
    """An unrelated seed for each purpose, below 2**63."""
    return int(np.random.SeedSequence(seed, spawn_key=purpose).generate_state(1, np.uint64)[0]) >> 1


@inline
def stream(seed: int, index: int) -> np.uint64:
    """64 random bits for this seed and index, which can serve as a seed in turn."""
    x = np.uint64(seed) + np.uint64(index + 1) * _GOLDEN
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@inline
def uniform(seed: int, index: int) -> float:
    """A number in [0, 1). Its 52 bits ensure that ``int(u * n) < n``."""
    return float(np.int64(stream(seed, index) >> np.uint64(12))) * 2.0**-52


@inline
def below(seed: int, index: int, n: int) -> int:
    """A whole number under ``n``, itself under 2**32, from a hash that repeats after 2**32 indices.

    AVX2 vectorises its 32-bit products, and not the 64-bit ones of ``uniform``. The seed must
    already be random bits, as from ``stream``.
    """
    x = np.uint32(np.uint64(seed) + np.uint64(index))
    x = np.uint32(np.uint32(x ^ (x >> np.uint32(16))) * np.uint32(0x21F0AAAD))
    x = np.uint32(np.uint32(x ^ (x >> np.uint32(15))) * np.uint32(0x735A2D97))
    x = np.uint32(x ^ (x >> np.uint32(15)))
    return int(np.int64(np.uint64(x) * np.uint64(np.uint32(n)) >> np.uint64(32)))
