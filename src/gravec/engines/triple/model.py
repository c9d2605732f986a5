"""A formula with its tables, and the loss of a batch."""

from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from gravec.arrays import Array
from gravec.embedding.comparisons import Comparison, Distance
from gravec.embedding.formulas import Formula
from gravec.engines.triple.fused import FusedSoftmax
from gravec.engines.triple.losses import LOSSES
from gravec.engines.triple.products import on_cpu, score_table
from gravec.engines.triple.sampling import Batch
from gravec.engines.triple.tables import Table
from gravec.kernels.softmax import NEVER, QUERY_PENALTY

# A tensor for each comparison of a formula.
type Terms = tuple[Tensor, ...]


@dataclass(frozen=True)
class Objective:
    """The name of a loss, its margin, and the weight of the penalty on the vectors' lengths."""

    loss: str
    margin: float
    regularization: float


class Model(nn.Module):
    """``relations`` has a row for each relation, and then one for each inverse.

    A subclass may put layers between the tables and the formula.
    """

    def __init__(
        self, formula: Formula, entities: Table, relations: Table, objective: Objective
    ) -> None:
        super().__init__()
        self.formula, self.objective = formula, objective
        self.entities, self.relations = entities, relations

    def forward(self, batch: Batch) -> Tensor:
        """The mean loss of the batch's questions."""
        ends, negatives = self.encode(batch)
        relations = self.decode(self.relations.take(batch.relations))
        sides = self.queries(ends, relations), self.formula.keys(ends), self.formula.keys(negatives)
        kinds = {type(comparison) for comparison in self.formula.comparisons}
        fused = self.objective.loss == "softmax" and kinds in ({Comparison}, {Distance})
        if not (fused and on_cpu(ends)):
            return self.loss(batch, *sides)
        settings = kinds == {Distance}, self.objective.regularization
        return FusedSoftmax.apply(batch, *settings, *chain(*zip(*sides, strict=True)))

    def loss(self, batch: Batch, queries: Terms, keys: Terms, negatives: Terms) -> Tensor:
        formula, objective, groups = self.formula, self.objective, len(batch.negatives)
        true = formula.pairs(queries, tuple(key.flip(0) for key in keys))
        terms = zip(formula.comparisons, queries, negatives, strict=True)
        tables = (score_table(how, q.reshape(groups, -1, q.shape[-1]), k) for how, q, k in terms)
        wrong = reduce(torch.add, tables)
        with torch.no_grad():
            if objective.loss == "softmax":
                wrong += self.tensor(batch.corrections[:, None]).to(wrong.dtype)
            wrong.view(-1)[self.tensor(batch.hits)] = NEVER
        losses = LOSSES[objective.loss](true.view(groups, -1), wrong, objective.margin)
        losses = losses.view_as(true)
        if objective.regularization:
            losses = losses + objective.regularization * self.penalty(queries, keys)
        return (losses * self.tensor(batch.shares)).sum()

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The entities at the ends of the batch's triples, and its negatives."""
        take = self.entities.take
        return self.decode(take(batch.ends)), self.decode(take(batch.negatives))

    def decode(self, rows: Tensor) -> Tensor:
        """Rows of either table as the formula takes them."""
        return rows

    def queries(self, entities: Tensor, relations: Tensor) -> Terms:
        return self.formula.queries(entities, relations)

    def penalty(self, queries: Terms, keys: Terms) -> Tensor:
        """DURA (Zhang, Cai and Wang, 2020): the squared lengths of each query and key."""
        return QUERY_PENALTY * queries[0].square().sum(-1) + keys[0].square().sum(-1)

    @torch.no_grad()
    def learned(self) -> tuple[Array, Array, dict[str, Any]]:
        """The entities, the relations and the other weights with which NumPy scores triples."""
        tables = (self.decode(table.values) for table in (self.entities, self.relations))
        entities, relations = (table.cpu().numpy() for table in tables)
        return entities, relations, dict(self.formula.weights)

    def tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self.entities.values.device)
