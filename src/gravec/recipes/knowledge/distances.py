"""Methods that score a triple by how near the relation takes the head to the tail."""

import math
from typing import Any, Literal

import torch

from gravec.engines.triple.model import Model
from gravec.engines.triple.networks import Gaussians
from gravec.engines.triple.tables import Table
from gravec.engines.triple.triples import Triples
from gravec.parameters import Count, Positive
from gravec.recipes.knowledge.base import TripleMethod


class _Distance(TripleMethod):
    usual_penalty = 0.003

    norm: Literal[1, 2] = 2
    learning_rate: Positive = 1.3

    @property
    def pace(self) -> float:
        return super().pace if self.norm == 2 else super().pace ** 2 / 4

    def entities(self, count: int) -> Table:
        return Table(1e-3 * torch.randn(count, self.formula.dim), pace=self.pace)

    def _settings(self) -> dict[str, Any]:
        return {"norm": self.norm}


class TransE(_Distance):
    """Each relation is a shift: a triple scores -‖h + r - t‖.

    Its vectors are the easiest to reason about, and related entities lie close together. It cannot
    learn a symmetric relation. A pass takes time in triples x negatives x dim, and memory is one
    table of entities x dim.

    Bordes, Usunier, Garcia-Durán, Weston and Yakhnenko, "Translating embeddings for modeling
    multi-relational data" (2013). Departures: inverse relations, row-wise Adagrad, shared
    negatives, entities of the length ``radius``, and a softmax unless ``loss="margin"``.

    Parameters
    ----------
    norm
        1 or 2. The first is no matrix product, and takes several times as long.
    radius
        The length of every entity, which is 1 in the paper. A softmax needs longer distances, so
        the default is 13, or 19 / √dim under ``norm=1``. Steps are in proportion to it.

    Examples
    --------
    >>> from gravec.datasets import family
    >>> TransE(dim=8, epochs=1, loss="margin", margin=1, radius=1).fit(family()).embedding_
    Embedding(120 x 8, transe)
    """

    scorer = "transe"
    usual_penalty = 0.0

    radius: Positive | None = None
    learning_rate: Positive = 2.0

    @property
    def length(self) -> float:
        return float(self.radius or (13 if self.norm == 2 else 19 / math.sqrt(self.dim)))

    @property
    def pace(self) -> float:
        return self.length / math.sqrt(self.dim)

    def relations(self, count: int) -> Table:
        """Long steps would carry the heads far from the sphere that the tails lie on."""
        return Table(1e-3 * torch.randn(count, self.dim), pace=0.12 * self.pace)

    def model(self, entities: Table, relations: Table, triples: Triples) -> Model:
        entities.radius = self.length
        return super().model(entities, relations, triples)


class RotatE(_Distance):
    """Each relation turns complex numbers: a triple scores -‖h exp(iθ) - t‖.

    It learns symmetric, inverse and composed relations, and suits sparse graphs with few
    relations. Each two columns of a vector are one complex number, and ``arrays["relations"]``
    holds the angles θ. Its costs are those of ``TransE``.

    Sun, Deng, Nie and Tang, "RotatE: knowledge graph embedding by relational rotation in complex
    space" (2019). Departures: inverse relations, row-wise Adagrad, shared negatives and a penalty
    on lengths. The paper has ``norm=1`` and ``loss="adversarial"``, and adds the margin to the
    score.

    Parameters
    ----------
    norm
        1 sums the moduli. 2 is the Euclidean distance, which one matrix product gives.

    Examples
    --------
    >>> from gravec.datasets import family
    >>> RotatE(dim=8, epochs=1).fit(family()).embedding_.arrays["relations"].shape
    (6, 4)
    """

    scorer = "rotate"

    def relations(self, count: int) -> Table:
        return Table(math.pi * (2 * torch.rand(count, self.dim // 2) - 1), pace=1)


class HAKE(_Distance):
    """Polar coordinates: a triple scores -‖hₘ |rₘ| - tₘ‖₂ - λ ‖sin((hₚ + rₚ - tₚ) / 2)‖.

    The moduli, the first half of a vector, place an entity on a level of a hierarchy. The phases,
    its second half, tell apart the entities of a level. Pick it for taxonomies. It takes about
    twice the time of ``RotatE``.

    Zhang, Cai, Zhang and Wang, "Learning hierarchy-aware knowledge graph embeddings for link
    prediction" (2020). Departures: inverse relations, row-wise Adagrad, shared negatives and a
    penalty on the moduli; λ is fixed and there is no mixture bias. The paper has ``norm=1`` and
    ``loss="adversarial"``.

    Parameters
    ----------
    norm
        The norm of the sines. With 2, a matrix product gives it.
    phase_weight
        λ at 128 dimensions under ``norm=2``. It is scaled to keep the range of the phase term.

    Examples
    --------
    >>> from gravec.datasets import family
    >>> HAKE(dim=8, epochs=1).fit(family()).embedding_
    Embedding(120 x 8, hake)
    """

    scorer = "hake"

    phase_weight: Positive = 5.0

    def relations(self, count: int) -> Table:
        turns = math.pi * (2 * torch.rand(count, self.dim // 2) - 1)
        return Table(torch.cat([torch.ones_like(turns), turns], 1), pace=0.5)

    def _settings(self) -> dict[str, Any]:
        weight = self.phase_weight * 8 / (self.dim // 2) ** (1 / self.norm)
        return {"norm": self.norm, "phase_weight": weight}


class KG2E(TripleMethod):
    """Entities and relations are Gaussians: a triple scores -KL(head - tail ‖ relation).

    ``vectors`` are the means, and ``arrays["variance"]`` says how vague each entity is along each
    axis. Pick it where that uncertainty is of use. A row of ``arrays["relations"]`` is a mean and
    then its variances. It takes several times as long as ``TransE``, and twice the memory.

    He, Liu, Ji and Zhao, "Learning to represent knowledge graphs with Gaussian embedding" (2015).
    Departures: only the KL form; inverse relations, row-wise Adagrad, shared negatives, and a
    softmax unless ``loss="margin"``. Variances are squashed, not clipped, into [0.05, 5], and a
    penalty replaces the bound on the means' length.

    Examples
    --------
    >>> from gravec.datasets import family
    >>> KG2E(dim=8, epochs=1).fit(family()).embedding_.arrays["variance"].shape
    (120, 8)
    """

    scorer = "kg2e"
    usual_penalty = 0.003

    negatives: Count = 256
    learning_rate: Positive = 0.3

    def entities(self, count: int) -> Table:
        return Table(1e-3 * torch.randn(count, 2 * self.dim), pace=self.pace)

    def relations(self, count: int) -> Table:
        return self.entities(count)

    def model(self, entities: Table, relations: Table, triples: Triples) -> Model:
        return Gaussians(*self._parts(entities, relations))
