"""The one skip-gram trainer. docs/walk-methods.md explains its rules."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from gravec.arrays import Array
from gravec.engines.walk.corpus import TOKENS_PER_TASK, Corpus
from gravec.errors import NumericalError
from gravec.kernels import pool, skipgram
from gravec.kernels.alias import alias_table
from gravec.kernels.random import subseed
from gravec.kernels.schedule import run_phases
from gravec.kernels.simd import aligned_zeros, padded
from gravec.messages import progress

_START_LENGTH = 0.05
_FASTEST_PACE = 3
_MOST_TASKS_PER_ROUND = 64
# Work between two returns to Python, which bounds the wait for Ctrl-C and the walks in memory.
_WORK_AT_ONCE = 2**32
# A loss this many times that of all-zero vectors means that training has blown up.
_DIVERGED = 4


@dataclass(frozen=True)
class Tables:
    """A vector and a context vector per token, and the mean loss per pair of each pass.

    With tied tables, the two are one array.
    """

    vectors: Array
    contexts: Array
    loss: tuple[float, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Trainer:
    """Minimises, over a corpus's pairs (u, v) with ``negatives`` noise tokens x for each,

        -log σ(z_u·c_v - shifts[0]) - Σ log σ(shifts[1] - z_u·c_x)

    The result depends on the seed and the corpus, and not on the number of threads.
    """

    dim: int
    epochs: int
    negatives: int
    learning_rate: float
    weight_decay: float
    seed: int
    tied: bool = False
    shifts: tuple[float, float] = (0, 0)

    def train(self, corpus: Corpus, start: Tables | None = None, phase: str = "Training") -> Tables:
        """Train from small random vectors, or from a copy of ``start``."""
        model = self._model(corpus, start)
        round_, scratch = _buffers(corpus, model.table.shape[1])
        per_round = len(round_.used) * round_.task_size
        cost = per_round * corpus.length * max(self.dim, 128) * (model.far + 20)
        batch, total = per_round * max(_WORK_AT_ONCE // cost, 1), self.epochs * corpus.size
        losses = []
        with progress(phase, total) as advance:
            for first in range(0, total, corpus.size):
                tallies = []
                for a in range(first, first + corpus.size, batch):
                    b = min(a + batch, first + corpus.size)
                    rates = self.learning_rate * (1 - np.arange(a, b, round_.task_size) / total)
                    tallies.append(_run(model, round_, scratch, *corpus.sample(a, b), a, rates))
                    self._check(*tallies[-1])
                    advance(b - a)
                loss, pairs = np.sum(tallies, axis=0)
                losses.append(float(loss / max(pairs, 1)))
        # The loss is taken before each step, so it cannot show a blow-up in the very last ones.
        self._check(0 if max(model.table.max(), -model.table.min()) < 100 else math.inf, 1)
        n = len(corpus.noise)
        return Tables(model.table[:n, : self.dim], model.table[-n:, : self.dim], tuple(losses))

    def _model(self, corpus: Corpus, start: Tables | None) -> skipgram.Model:
        n, copies = len(corpus.noise), 1 if self.tied else 2
        table = aligned_zeros(copies * n, padded(self.dim))
        if start is None:
            np.random.default_rng(subseed(self.seed, 1)).random(dtype=np.float32, out=table[:n])
            table[:n] -= 0.5
            table[:n] *= _START_LENGTH * math.sqrt(12 / self.dim)
            table[:n, self.dim :] = 0
        else:
            table[-n:, : self.dim], table[:n, : self.dim] = start.contexts, start.vectors
        # Rare tokens get few steps, so theirs are longer.
        share = corpus.noise / corpus.noise[corpus.noise > 0].mean()
        pace = np.maximum(share, _FASTEST_PACE**-2) ** -0.5
        kinds = np.array(corpus.kinds or (0, n), np.int64)
        return skipgram.Model(
            table=table,
            squares=np.ones(len(table), np.float32),
            pace=np.tile(pace.astype(np.float32), copies),
            context_offset=len(table) - n,
            noise=alias_table(corpus.noise, kinds),
            kinds=kinds,
            negatives=float(self.negatives),
            positive_shift=float(self.shifts[0]),
            negative_shift=float(self.shifts[1]),
            near=int(corpus.near),
            far=int(corpus.far),
            seed=subseed(self.seed, 2),
            weight_decay=float(self.weight_decay),
        )

    def _check(self, loss: float, pairs: float) -> None:
        untrained = np.logaddexp(0, self.shifts[0]) + self.negatives * math.log(2)
        if not loss <= _DIVERGED * untrained * pairs:
            raise NumericalError(
                f"Training diverged with learning_rate={self.learning_rate:g}. "
                "Use a smaller learning_rate, such as the default."
            )


def _buffers(corpus: Corpus, width: int) -> tuple[skipgram.Round, list[skipgram.Scratch]]:
    """Size the rounds by the corpus alone, and give each thread its working space.

    A round has about half as many tokens as there are rows, so few of its steps are stale.
    """
    n = len(corpus.noise)
    task_size = 1 if corpus.kinds else max(min(TOKENS_PER_TASK, n) // corpus.length, 1)
    tokens = task_size * corpus.length
    most = max(_MOST_TASKS_PER_ROUND * TOKENS_PER_TASK // max(tokens, TOKENS_PER_TASK), 2)
    tasks = max(min(n // 2 // tokens, most) // 2 * 2, 1)
    items = 2 * tokens + math.ceil(tokens / skipgram.SHARERS) * skipgram.SHARED_NEGATIVES
    gradient = aligned_zeros(tasks * items, width)
    slots = np.zeros((tasks, items), np.int32)
    terms = 4 * (corpus.length + skipgram.SHARED_NEGATIVES)
    return skipgram.Round(gradient, slots, np.zeros(tasks, np.int64), int(task_size)), [
        skipgram.Scratch(
            rows=np.zeros(items + 1, np.int64),
            slots=np.zeros(items + 1, np.int64),
            recent=np.zeros(skipgram.RECENT_ROWS, np.int32),
            contexts=np.zeros(tokens, np.int32),
            terms=aligned_zeros(1, terms),
            weights=aligned_zeros(1, terms),
        )
        for _ in range(min(pool.count(), tasks))
    ]


def _run(
    model: skipgram.Model,
    round_: skipgram.Round,
    scratch: list[skipgram.Scratch],
    centres: Array,
    contexts: Array,
    first: int,
    rates: Array,
) -> Array:
    """Train on some sequences, and return their summed loss and their number of pairs."""
    sequences = (np.require(tokens, np.int32, ("C", "W")) for tokens in (centres, contexts))
    tally = np.zeros((len(rates), 2))
    work = partial(
        skipgram.train, model, round_, *sequences, int(first), rates, tally, len(scratch)
    )
    run_phases(lambda worker, counters: work(scratch[worker], counters), len(scratch))
    return tally.sum(axis=0)
