"""An approximate index, on Faiss: inverted lists of short codes, which are quick to build."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from gravec.arrays import Array
from gravec.embedding.scorers import Geometry
from gravec.errors import import_extra
from gravec.kernels import pool
from gravec.messages import progress

RECALL = 0.97
_SAMPLE, _ROWS_AT_ONCE = 400, 2**15
# The codes are rough, so this many times the wanted neighbours are fetched and scored exactly.
_SPARES = 8, 32


@contextmanager
def _faiss() -> Iterator[Any]:
    """Faiss on this thread alone. Its own threads would hang a forked child."""
    faiss = import_extra("faiss", "index", "An approximate index")
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield faiss
    finally:
        faiss.omp_set_num_threads(before)


class Index:
    """Proposes neighbours among ``rows`` by distance, which orders unit vectors as the cosine."""

    def __init__(self, geometry: Geometry, rows: Array) -> None:
        self._table, self._rows = geometry.right, rows
        self._lists, self._probes, self._spare = int(np.sqrt(len(rows))), 1, 4
        self._shuffled = np.random.default_rng(0).permutation(rows)
        sample = self._table[self._shuffled[: 40 * self._lists]]
        self._centre = sample.mean(axis=0)
        self._scale = np.abs(sample - self._centre).max() or np.float32(1)
        sample = self._points(self._shuffled[: len(sample)])
        with _faiss() as faiss:
            width = sample.shape[1]
            self._faiss = faiss.index_factory(width, f"IVF{self._lists},PQ{width // 2}x4fsr")
            self._faiss.cp.niter, self._faiss.pq.cp.niter = 5, 10
            self._faiss.train(sample)
        parts = {}

        def fill(start: int, stop: int) -> None:
            with _faiss() as faiss:
                parts[start] = part = faiss.clone_index(self._faiss)
                part.add_with_ids(self._points(rows[start:stop]), rows[start:stop])
            advance(stop - start)

        with progress("Indexing", len(rows)) as advance:
            pool.for_ranges(fill, len(rows), _ROWS_AT_ONCE)
        with _faiss():
            for start in sorted(parts):
                self._faiss.merge_from(parts.pop(start), 0)

    def candidates(self, rows: Array, k: int) -> Array:
        """Rows among which most of each row's ``k`` nearest are; -1 fills a gap."""
        with _faiss():
            self._faiss.nprobe = self._probes
            return self._faiss.search(self._points(rows), self._spare * max(k, 10))[1]

    def calibrate(self, scores_of: Callable[[Array, "Index | None"], Array]) -> float:
        """Widen the search until it finds enough of a sample's true neighbours; give the share."""
        sample = self._shuffled[-_SAMPLE:]
        lowest = scores_of(sample, None)[:, -1:]
        steps = [(2**n, spare) for n in range(2, self._lists.bit_length() + 1) for spare in _SPARES]
        for step in steps:
            self._probes, self._spare = step
            if (recall := float(np.mean(scores_of(sample, self) >= lowest))) >= RECALL:
                break
        return recall

    def _points(self, rows: Array) -> Array:
        """Centred, so that distances do not cancel, and of the even width that the codes need."""
        points = (self._table[rows] - self._centre) / self._scale
        return np.pad(points, ((0, 0), (0, points.shape[1] % 2))) if points.shape[1] % 2 else points
