"""Passes over triples, in the neural engine's loop."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from gravec.arrays import Array
from gravec.embedding.relational import Relational
from gravec.engines.neural.adam import Adam
from gravec.engines.neural.loop import train
from gravec.engines.triple.model import Model
from gravec.engines.triple.ranking import Known, filtered_ranks
from gravec.engines.triple.sampling import Negatives, batches
from gravec.engines.triple.triples import Triples

_CHECKS = 10
_PATIENCE = 4
_LAYER_RATE = 0.01


@dataclass(frozen=True)
class Plan:
    """How to go through the triples.

    ``run`` is the most triples that fetch one relation together. The learning rate falls along a
    line from the first share of ``span`` to the second, so a caller can train in instalments.
    ``memory`` is the share of Adagrad's sums that outlives a pass, since early gradients would
    damp every later step. ``share`` is how much of all the entities the model's table holds.
    """

    epochs: int
    batch_size: int
    run: int
    negatives: int
    sampler: str
    learning_rate: float
    span: tuple[float, float] = (1, 0)
    memory: float = 0.3
    share: float = 1


class _Steps:
    """Row-wise Adagrad for the tables and Adam for any layers, at one changing rate."""

    def __init__(self, model: Model) -> None:
        self.model, self.rate, layers = model, 0.0, list(model.parameters())
        self.layers = Adam(layers, 0) if layers else None

    def step(self) -> None:
        self.model.entities.step(self.rate)
        self.model.relations.step(self.rate)
        if self.layers:
            self.layers.param_groups[0]["lr"] = _LAYER_RATE * self.rate
            self.layers.step()

    def zero_grad(self) -> None:
        if self.layers:
            self.layers.zero_grad()


def train_on(
    model: Model,
    triples: Triples,
    plan: Plan,
    rng: np.random.Generator,
    name: str,
    validate: Callable[[], float] | None = None,
    degrees: Array | None = None,
) -> dict[str, Any]:
    """Update the model's tables in place. Their rows may be any part of a larger graph's.

    Negatives are drawn from the entities with ``degrees`` above zero, by default those of these
    triples. Returns facts for ``Embedding.info``.
    """
    if degrees is None:
        degrees = triples.degrees(len(model.entities.values), loops=True)
    sizes = degrees if plan.sampler == "degree" else degrees > 0
    steps = _Steps(model)

    def losses(epoch: int) -> Iterator[Tensor]:
        for table in (model.entities, model.relations):
            table.squares *= plan.memory
        negatives = Negatives(sizes, plan.negatives, rng, plan.share)
        for done, batch in batches(triples, plan.batch_size, plan.run, negatives, rng):
            share = np.interp(epoch + done, (0, plan.epochs), plan.span)
            steps.rate = plan.learning_rate * float(share)
            yield model(batch)

    stopping = {"validate": validate, "patience": _PATIENCE, "every": -(-plan.epochs // _CHECKS)}
    return train(model, losses, [steps], name=name, epochs=plan.epochs, **stopping)  # type: ignore[arg-type]


_MOST_VALIDATED = 1000


def validation(model: Model, train: Triples, valid: Triples, n: int) -> Any:
    """A function that gives the model's filtered MRR on a sample of ``valid``, or None."""
    if not len(asked := valid[train.covers(valid, n)]):
        return None
    asked = asked[np.random.default_rng(0).permutation(len(asked))[:_MOST_VALIDATED]].both_ways()
    known, barred = Known([train, valid], n), np.flatnonzero(train.degrees(n) == 0)

    def mrr() -> float:
        entities, relations, weights = model.learned()
        formula = type(model.formula)(model.formula.dim, weights)
        geometry = Relational(formula, entities, relations, np.arange(train.n_relations))
        return float(np.mean(1 / filtered_ranks(geometry.answers, asked, known, barred)))

    return mrr
