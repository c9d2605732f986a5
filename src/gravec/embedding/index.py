"""An approximate index, on Faiss: inverted lists of a byte per value, quick to build."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from gravec.arrays import Array
from gravec.embedding.scorers import Geometry
from gravec.errors import import_extra
from gravec.messages import progress

RECALL = 0.97
_SAMPLE, _ROWS_AT_ONCE = 400, 2**15
# The codes are rough, so this many times the wanted neighbours are fetched and scored exactly.
_SPARES = 3, 16
_lock = threading.Lock()


@contextmanager
def _faiss() -> Iterator[Any]:
    """Faiss, for one caller at a time and on that thread: its own would hang a forked child."""
    faiss = import_extra("faiss", "index", "An approximate index")
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        with _lock:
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
            self._faiss = faiss.index_factory(sample.shape[1], f"IVF{self._lists},SQ8")
            self._faiss.cp.niter = 5
            self._faiss.train(sample)
        with _faiss(), progress("Indexing", len(rows)) as advance:
            for part in np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1):
                self._faiss.add_with_ids(self._points(part), part)
                advance(len(part))

    @property
    def share(self) -> float:
        """About how much of the index a query reads."""
        return self._probes / self._lists

    def candidates(self, rows: Array, k: int) -> Array:
        """Rows among which most of each row's ``k`` nearest are; -1 fills a gap."""
        with _faiss():
            self._faiss.nprobe = self._probes
            return self._faiss.search(self._points(rows), self._spare * max(k, 10))[1]

    def calibrate(self, scores_of: Callable[[Array, Index | None], Array]) -> float:
        """Widen the search until it finds enough of a sample's true neighbours; give the share."""
        sample = self._shuffled[-_SAMPLE:]
        lowest = scores_of(sample, None)[:, -1:]
        steps = [(2**n, spare) for n in range(2, self._lists.bit_length()) for spare in _SPARES]
        for step in steps:
            self._probes, self._spare = step
            if (recall := float(np.mean(scores_of(sample, self) >= lowest))) >= RECALL:
                break
        return recall

    def _points(self, rows: Array) -> Array:
        """Centred and scaled, so that distances neither cancel nor underflow."""
        return (self._table[rows] - self._centre) / self._scale
