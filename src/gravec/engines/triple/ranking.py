"""Filtered ranks of the answers to questions (entity, relation, ?)."""

from collections.abc import Callable, Iterable

import numpy as np

from gravec.arrays import Array
from gravec.engines.triple.triples import Triples
from gravec.errors import NumericalError
from gravec.graph.adjacency import stable_sort
from gravec.kernels import pool

# From entities and relations, a new table with the score of every entity as their answer.
type Answers = Callable[[Array, Array], Array]

_SCORES_AT_ONCE = 2**22


class Known:
    """The answers that some triples give to each question, in either direction."""

    def __init__(self, parts: Iterable[Triples], n: int) -> None:
        both, self.n = [part.both_ways() for part in parts], n
        questions = np.concatenate([part.relations * n + part.heads for part in both])
        order, self._questions = stable_sort(questions)
        self._answers = np.concatenate([part.tails for part in both])[order]

    def answers(self, entities: Array, relations: Array) -> tuple[Array, Array]:
        """The place of its question among those given, and the entity, for each known answer."""
        asked = relations * self.n + entities
        first, last = (self._questions.searchsorted(asked, side) for side in ("left", "right"))
        places = np.repeat(np.arange(len(asked)), last - first)
        offsets = last - np.cumsum(last - first)
        return places, self._answers[offsets[places] + np.arange(len(places))]


def in_blocks(
    answers: Answers,
    entities: Array,
    relations: Array,
    n: int,
    work: Callable[[Array, Array], None],
) -> None:
    """Call ``work(some questions, their scores)`` on threads until all are done."""
    order = np.argsort(relations, kind="stable")

    def run(start: int, stop: int) -> None:
        some = order[start:stop]
        scores = answers(entities[some], relations[some])
        if not np.isfinite(scores.sum()):  # A NaN loses no comparison, and would rank first.
            raise NumericalError("Some scores are NaN or infinite, so they cannot be ranked.")
        work(some, scores)

    with pool.serial_blas():
        pool.for_ranges(run, len(order), int(np.clip(_SCORES_AT_ONCE // n, 16, 256)))


def filtered_ranks(answers: Answers, asked: Triples, known: Known, barred: Array) -> Array:
    """The rank of each tail among the entities that are neither known answers nor ``barred`` rows.

    ``known`` includes ``asked``. Ties take their mean rank, so constant scores earn nothing.
    """
    ranks = np.empty(len(asked))

    def rank(some: Array, scores: Array) -> None:
        true = scores[np.arange(len(some)), asked.tails[some]]
        scores[known.answers(asked.heads[some], asked.relations[some])] = -np.inf
        scores[:, barred] = -np.inf
        for question, row, score in zip(some, scores, true, strict=True):
            ranks[question] = (
                1 + (np.count_nonzero(row > score) + np.count_nonzero(row >= score)) / 2
            )

    in_blocks(answers, asked.heads, asked.relations, known.n, rank)
    return ranks
