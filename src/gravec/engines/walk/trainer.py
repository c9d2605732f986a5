"""The one skip-gram trainer. docs/walk-methods.md explains its rules."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gravec.arrays import Array, largest
from gravec.engines.backend import replaceable, zeros
from gravec.engines.checkpoints import next_stage
from gravec.engines.walk.corpus import Corpus
from gravec.engines.walk.runs import CpuRun, Run, new_run
from gravec.errors import NumericalError
from gravec.kernels import pool
from gravec.kernels.random import subseed
from gravec.kernels.simd import padded
from gravec.messages import progress

_START_LENGTH = 0.05
_FLOATS_AT_ONCE = 2**18
# Training has blown up at this many times the loss of all-zero vectors, or at this coordinate.
_WILD_LOSS, _WILD_VALUE = 4, 100


@dataclass(frozen=True)
class Tables:
    """A vector and a context vector per token, and the mean loss per pair of each pass.

    With tied tables, the two are views of one array.
    """

    vectors: Array
    contexts: Array
    loss: tuple[float, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Trainer:
    """Minimises, over a corpus's pairs (u, v) with ``negatives`` noise tokens x for each,

        -log σ(z_u·c_v - shifts[0]) - Σ log σ(shifts[1] - z_u·c_x)

    The result depends on the seed and the corpus, and not on the number of threads. Only one
    centre in every ``thinning`` draws negatives, with the weight of them all.
    """

    dim: int
    epochs: int
    negatives: int
    learning_rate: float
    weight_decay: float
    seed: int
    tied: bool = False
    shifts: tuple[float, float] = (0, 0)
    thinning: int = 1

    @replaceable
    def train(self, corpus: Corpus, start: Tables | None = None, phase: str = "Training") -> Tables:
        """Train from small random vectors, or from a copy of ``start``."""
        n, total = len(corpus.noise), self.epochs * corpus.size
        table, tallies = self.new_table(n, start), np.zeros((self.epochs, 2))
        run, stage = new_run(self, corpus, table), next_stage()

        def state() -> dict[str, Array]:
            return {**run.state(), "tallies": tallies}

        done = stage.restore(state(), total)
        with progress(phase, total - done) as advance:
            for a, b in _batches(run, done, total):
                tallies[a // corpus.size] += self._learn(run, a, b)
                stage.reach(b, total, state)
                advance(b - a)
        self._check_values(run)
        losses = tallies[:, 0] / np.maximum(tallies[:, 1], 1)
        return Tables(table[:n, : self.dim], table[-n:, : self.dim], tuple(losses.tolist()))

    def train_pass(self, corpus: Corpus, table: Array, squares: Array, epoch: int) -> Array:
        """One pass, in place, for a caller that keeps the table and each row's step history.

        Returns the summed loss and the number of pairs.
        """
        run = CpuRun(self, corpus, table)
        run.steps = run.steps._replace(squares=squares)
        batches = _batches(run, epoch * corpus.size, (epoch + 1) * corpus.size)
        tally = sum((self._learn(run, a, b) for a, b in batches), np.zeros(2))
        self._check_values(run)
        return tally

    def _learn(self, run: Run, start: int, stop: int) -> Array:
        loss, pairs = tally = run.learn(start, stop, self.epochs * run.corpus.size)
        self._require(loss <= _WILD_LOSS * self._blank_loss() * pairs)
        return tally

    def _check_values(self, run: Run) -> None:
        # The loss is taken before each step, so it cannot show a blow-up in the very last ones.
        self._require(largest(run.state()["table"]) < _WILD_VALUE)

    def new_table(self, n: int, start: Tables | None) -> Array:
        """The vectors and then, unless they are tied, the context vectors, in padded rows."""
        table = zeros(n if self.tied else 2 * n, padded(self.dim))
        width, seed = table.shape[1], subseed(self.seed, 1)

        def fill(first: int, last: int) -> None:
            # Each draw gives two floats, so the blocks join up into one stream.
            rng = np.random.Generator(np.random.PCG64(seed).advance(first * width // 2))
            block = rng.random(dtype=np.float32, out=table[first:last])
            block -= 0.5
            block *= _START_LENGTH * math.sqrt(12 / self.dim)
            block[:, self.dim :] = 0

        if start is None:
            pool.for_ranges(fill, n, _FLOATS_AT_ONCE // width + 1)
        else:
            table[-n:, : self.dim], table[:n, : self.dim] = start.contexts, start.vectors
        return table

    def _blank_loss(self) -> float:
        return np.logaddexp(0, self.shifts[0]) + self.negatives * np.logaddexp(0, -self.shifts[1])

    def diverged(self) -> NumericalError:
        """The error for a run that went astray, which names this trainer's learning rate."""
        return NumericalError(
            f"Training diverged with learning_rate={self.learning_rate:g}. "
            "Use a smaller learning_rate, such as the default."
        )

    def _require(self, sane: bool) -> None:
        if not sane:
            raise self.diverged()


def _batches(run: Run, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Ranges of sequences, none of which spans two passes."""
    size = run.corpus.size
    while start < stop:
        end = min(start + run.batch, (start // size + 1) * size)
        yield start, end
        start = end
