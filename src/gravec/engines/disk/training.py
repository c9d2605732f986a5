"""The skip-gram trainer on a table that is in a file, two partitions at a time.

The schedule is that of ``partitions``, and an episode's pairs wait in a file.
"""

import math
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from gravec.arrays import Array
from gravec.engines.backend import original
from gravec.engines.disk.scratch import Scratch
from gravec.engines.partitions.pairs import Sorter, for_loose_pairs, meeting_corpus
from gravec.engines.partitions.seating import Seating, meetings, turns
from gravec.engines.walk import Corpus, Tables, Trainer
from gravec.engines.walk.corpus import TOKENS_PER_TASK
from gravec.engines.walk.runs import Run
from gravec.errors import NumericalError
from gravec.kernels.random import subseed
from gravec.kernels.simd import aligned_zeros

_PARTS = (8, 12, 16, 24, 32, 48, 64, 96, 128)
# An episode's pairs take this many times the table's bytes. More would move the table less often.
_PAIRS_PER_TABLE = 4
# In memory beside two partitions, as shares of their bytes: pairs, and the gradients of a round.
_PAIRS_PER_MEETING, _GRADIENTS = 1 / 8, 1 / 4
_FEWEST_PAIRS_PER_TOKEN = 256
_FEWEST_EPISODES = 2  # Each moves the table to and from the disk once for every two partitions.
_PAIRS_AT_ONCE, _FEWEST_BYTES = 2**21, 2**22
_FEWEST_BANDS, _BAND_BYTES = 32, 2**21


def share_in_memory(parts: int) -> float:
    """How much of the table's size a meeting takes: two partitions, and room to work."""
    return 2 / parts * (1 + _PAIRS_PER_MEETING + _GRADIENTS)


def fewest_parts(table_bytes: float, room: float) -> int:
    return next((p for p in _PARTS if share_in_memory(p) * table_bytes <= room), _PARTS[-1])


@dataclass(frozen=True)
class _Bands(Seating):
    """Partitions of whole bands of neighbouring rows, which a disk moves in one piece."""

    band: int

    @classmethod
    def of(cls, n: int, parts: int, row_bytes: int, seed: int) -> _Bands:
        band = max(min(n // (parts * _FEWEST_BANDS), _BAND_BYTES // row_bytes), 1)
        band = 2 ** int(math.log2(band))  # Writing a part of a page would have to read it first.
        number, within = np.divmod(np.arange(n, dtype=np.int32), band)
        places = np.stack([number % parts, number // parts * band + within])
        return cls(places, (parts, -(-n // (parts * band)) * band), seed, band)

    def turns(self, episode: int) -> Array:
        parts, seats = self.shape
        return turns((parts, seats // self.band), self.seed, episode).repeat(self.band)

    def seated(self, episode: int, part: int) -> tuple[Array, Array]:
        """A partition's rows and their seats, band after band."""
        (parts, seats), band = self.shape, self.band
        number, within = np.divmod(np.arange(seats), band)
        rows = (number * parts + (part - self.turns(episode)) % parts) * band + within
        taken = np.flatnonzero(rows < self.places.shape[1])
        return rows[taken], taken


class DiskRun(Run):
    """A batch is an episode: its pairs are sorted into a file, and every two partitions meet."""

    def __init__(
        self, scratch: Scratch, parts: int, trainer: Trainer, corpus: Corpus, table: Array
    ) -> None:
        super().__init__(trainer, corpus, table)
        n, self._scratch = len(corpus.noise), scratch
        self._bands = _Bands.of(n, parts, table[0].nbytes, subseed(trainer.seed, 4))
        self._sorter = Sorter(corpus, self._bands, subseed(trainer.seed, 5))
        per_sequence, per_centre = self._sorter.density()
        self._loose = for_loose_pairs(trainer, per_centre, parts)
        self._drawn_at_once = max(int(_PAIRS_AT_ONCE / max(per_sequence, corpus.length)), 1)
        pairs = max(_PAIRS_PER_TABLE * table.nbytes / 8, _FEWEST_PAIRS_PER_TOKEN * n)
        episodes = max(per_sequence * corpus.size / pairs, _FEWEST_EPISODES / trainer.epochs)
        self.batch = -(-corpus.size // math.ceil(episodes))
        self._order, self._parts = _chained(meetings(parts)), [-1, -1]
        self._squares = np.ones(len(table) // n * 2 * self._bands.shape[1], np.float32)
        self._noise = np.zeros(2 * self._bands.shape[1])

    def learn(self, start: int, stop: int, total: int) -> Array:
        per_pass, seats = -(-self.corpus.size // self.batch), self._bands.shape[1]
        episode = start // self.corpus.size * per_pass + start % self.corpus.size // self.batch
        steps, tally = self.trainer.epochs * per_pass * len(self._order), np.zeros(2)
        drawn = range(start, stop, self._drawn_at_once)
        sorted_pairs = (self._sorter.pairs(episode, a, min(a + drawn.step, stop)) for a in drawn)
        with self._scratch.piles(sorted_pairs) as piles:
            # Only now, so that sorting and training can each have all the memory.
            self._table = aligned_zeros(len(self._squares), self.objective.table.shape[1])
            piece_bytes = max(int(_PAIRS_PER_MEETING * self._table.nbytes), _FEWEST_BYTES)
            for step, (number, a, b) in enumerate(self._order, episode * len(self._order)):
                swapped = a == self._parts[1] or b == self._parts[0]
                self._seat(episode, [b, a] if swapped else [a, b])
                for piece, pairs in enumerate(piles.pieces(number, piece_bytes)):
                    if swapped:
                        np.mod(pairs + seats, 2 * seats, out=pairs, where=pairs >= 0)
                    seed = subseed(self.trainer.seed, 6, step, piece)
                    tally += self._meet(replace(self._loose, epochs=steps, seed=seed), step, pairs)
        self._seat(episode, [-1, -1])
        del self._table
        return tally

    def _meet(self, trainer: Trainer, step: int, pairs: Array) -> Array:
        pairs, seats = pairs.reshape(-1, TOKENS_PER_TASK, 2), self._bands.shape[1]
        corpus = meeting_corpus(pairs, self._noise, (0, seats, 2 * seats), trainer.seed)
        try:
            return trainer.train_pass(corpus, self._table, self._squares, step)
        except NumericalError:
            raise self.trainer.diverged() from None  # With the user's own learning rate.

    def _seat(self, episode: int, parts: list[int]) -> None:
        """Have these two partitions in memory, where -1 is none, and put back those that leave."""
        n, seats, band = len(self.corpus.noise), self._bands.shape[1], self._bands.band
        table, squares = self.objective.table, self.steps.squares

        def move(part: int, half: int, arriving: bool) -> None:
            rows, places = self._bands.seated(episode, part)
            if arriving:
                self._noise[half * seats + places] = self.corpus.noise[rows]
            for side in range(len(table) // n):
                home, here = rows + side * n, places + (2 * side + half) * seats
                if arriving:
                    self._squares[here] = squares[home]
                else:
                    squares[home] = self._squares[here]
                for first in range(0, len(rows), band):
                    size = min(band, len(rows) - first)
                    ends = self._table[here[first] :][:size], table[home[first] :][:size]
                    self._scratch.copy(*(ends if arriving else ends[::-1]))

        for half, (old, new) in enumerate(zip(self._parts, parts, strict=True)):
            if old not in (new, -1):
                move(old, half, arriving=False)
                self._noise[half * seats :][:seats] = 0
            if new not in (old, -1):
                move(new, half, arriving=True)
        self._parts = parts


def _chained(stages: list[list[tuple[int, int]]]) -> list[tuple[int, int, int]]:
    """Each meeting's number and partitions, in an order in which one of the two can mostly stay."""
    left = [(number, *pair) for number, pair in enumerate(chain.from_iterable(stages))]
    order = [left.pop(0)]
    while left:
        near = (i for i, meeting in enumerate(left) if {*meeting[1:]} & {*order[-1][1:]})
        order.append(left.pop(next(near, 0)))
    return order


def train(scratch: Scratch, trainer: Trainer, *arguments: Any, **keywords: Any) -> Tables:
    """``Trainer.train``, whose padded rows would otherwise be copied into memory later."""
    tables = original(Trainer.train)(trainer, *arguments, **keywords)
    vectors = scratch.contiguous(tables.vectors)
    contexts = vectors if trainer.tied else scratch.contiguous(tables.contexts)
    return replace(tables, vectors=vectors, contexts=contexts)
