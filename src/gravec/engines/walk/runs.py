"""One table in training on one corpus: the rules that every device shares, and the CPU's way."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from gravec.arrays import Array
from gravec.engines.backend import replaceable
from gravec.engines.walk.corpus import TOKENS_PER_TASK, Corpus
from gravec.kernels import pool, skipgram
from gravec.kernels.alias import alias_table
from gravec.kernels.random import subseed
from gravec.kernels.schedule import run_phases
from gravec.kernels.sgns_gradient import Objective, new_task

if TYPE_CHECKING:
    from gravec.engines.walk.trainer import Trainer

_FASTEST_PACE = 3
_MOST_TOKENS_PER_ROUND = 1024 * 80
# Work between two returns to Python, which bounds the wait for Ctrl-C and the walks in memory.
_WORK_AT_ONCE = 2**32


class Run(ABC):
    """The objective, the step rule and the schedule. ``learn`` takes ``batch`` sequences."""

    batch: int

    def __init__(self, trainer: Trainer, corpus: Corpus, table: Array) -> None:
        n, noise = len(corpus.noise), corpus.noise
        kinds = np.array(corpus.kinds or (0, n), np.int64)
        self.trainer, self.corpus = trainer, corpus
        self.objective = Objective(
            table=table,
            context_offset=len(table) - n,
            noise=alias_table(noise, kinds),
            kinds=kinds,
            negatives=float(trainer.negatives),
            positive_shift=float(trainer.shifts[0]),
            negative_shift=float(trainer.shifts[1]),
            near=int(corpus.near),
            far=int(corpus.far),
            thinning=trainer.thinning,
        )
        # Rare tokens get few steps, so theirs are longer.
        pace = np.maximum(noise / noise[noise > 0].mean(), _FASTEST_PACE**-2) ** -0.5
        pace = np.resize(pace.astype(np.float32), len(table))
        self.steps = skipgram.Steps(np.ones_like(pace), pace, float(trainer.weight_decay))
        self.tasks, self.task_size = _round_shape(corpus)

    @abstractmethod
    def learn(self, start: int, stop: int, total: int) -> Array:
        """Train on some of ``total`` sequences. Return their summed loss and number of pairs."""

    def state(self) -> dict[str, Array]:
        """All that ``learn`` changes, up to date. Before the first batch it may be overwritten."""
        return {"table": self.objective.table, "squares": self.steps.squares}

    def rates(self, sequences: Any, total: int) -> Any:
        return self.trainer.learning_rate * (1 - sequences / total)

    def seed(self, start: int) -> int:
        return subseed(self.trainer.seed, 2, start)


class CpuRun(Run):
    def __init__(self, trainer: Trainer, corpus: Corpus, table: Array) -> None:
        super().__init__(trainer, corpus, table)
        tasks, task_size, width = self.tasks, self.task_size, table.shape[1]
        workers = min(pool.count(), tasks)
        self.spaces = [new_task(task_size, corpus.length, width) for _ in range(workers)]
        self.round = skipgram.new_round(tasks, task_size, self.spaces[0])
        partners = min(corpus.far, corpus.length) + 20
        work = tasks * task_size * corpus.length * max(width, 128) * partners
        self.batch = tasks * task_size * max(_WORK_AT_ONCE // work, 1)

    def learn(self, start: int, stop: int, total: int) -> Array:
        tokens = (np.require(t, np.int32, ("C", "W")) for t in self.corpus.sample(start, stop))
        rates = self.rates(np.arange(start, stop, self.task_size), total)
        tally = np.zeros((len(rates), 2))
        shared = self.objective, self.steps, self.round, *tokens, self.seed(start), rates, tally
        workers = len(self.spaces)
        run_phases(
            lambda w, counters: skipgram.train(*shared, self.spaces[w], w, workers, counters),
            workers,
        )
        return tally.sum(axis=0)


@replaceable
def new_run(trainer: Trainer, corpus: Corpus, table: Array) -> Run:
    return CpuRun(trainer, corpus, table)


def _round_shape(corpus: Corpus) -> tuple[int, int]:
    """Tasks per round and sequences per task, which must never depend on the thread count.

    A round has fewer tokens than there are rows, so that few of its steps are stale, and grows
    with the graph, so that a large one can keep many cores busy.
    """
    n = len(corpus.noise)
    task_size = 1 if corpus.kinds else max(min(TOKENS_PER_TASK, n) // corpus.length, 1)
    tokens = min(max(min(n // 2, 8 * TOKENS_PER_TASK), 2 * n // 7), _MOST_TOKENS_PER_ROUND)
    return max(tokens // (task_size * corpus.length) // 2 * 2, 1), task_size
