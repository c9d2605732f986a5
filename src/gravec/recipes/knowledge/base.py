"""What the methods for knowledge graphs share."""

from abc import abstractmethod
from typing import Any, ClassVar, Literal

import numpy as np
import torch

from gravec.embedding import Embedding
from gravec.embedding.formulas import FORMULAS, Formula
from gravec.engines.backend import replaceable
from gravec.engines.triple.model import Model, Objective
from gravec.engines.triple.tables import Table
from gravec.engines.triple.training import Plan, train_on, validation
from gravec.engines.triple.triples import Triples
from gravec.errors import InputError, ParameterError
from gravec.graph import Graph
from gravec.graph.parts import training_part
from gravec.messages import note
from gravec.parameters import Count, NonNegative, Positive
from gravec.recipes.trained import OnTorch


class TripleMethod(OnTorch):
    """A score function, a loss and a negative sampler.

    Each relation has an inverse with parameters of its own, and each triple is asked both ways. If
    the graph has a split, only its train part is learned and its valid part stops the training.

    Parameters
    ----------
    epochs
        Passes over the triples, during which the learning rate falls to zero. By default 100 up
        to 20,000 triples, 60 for 100,000 and 15 for ten million.
    batch_size
        Triples per step. By default 1,024, or fewer so that a pass has about a dozen steps, and
        40 for ConvE.
    negatives
        The wrong answers that a question is set against. Questions share them.
    sampler
        Whether negatives are drawn uniformly or in proportion to their degree.
    loss
        ``"softmax"`` over all entities, estimated from the negatives; RotatE's
        self-``"adversarial"`` logistic loss; or TransE's ranking loss with a ``"margin"``.
    margin
        For the last two: the distance at which a triple is even odds, or the lead that it needs.
    learning_rate
        Of row-wise Adagrad at 128 dimensions. Steps keep their length at other widths.
    regularization
        The weight of the penalty on the squared lengths of the vectors. By default it grows with
        the square root of the number of entities, up to 40,000 of them. With fewer than 10
        ``epochs`` it is capped in the same way.
    """

    scorer: ClassVar[str]
    run: ClassVar[int] = 8
    fewest_steps: ClassVar[int] = 12
    usual_penalty: ClassVar[float] = 0.1

    epochs: Count | None = None
    batch_size: Count | None = None
    negatives: Count = 1024
    sampler: Literal["uniform", "degree"] = "uniform"
    loss: Literal["softmax", "adversarial", "margin"] = "softmax"
    margin: NonNegative | None = None
    learning_rate: Positive = 0.5
    regularization: NonNegative | None = None

    def check_params(self) -> None:
        super().check_params()
        name = self.method.name
        if self.dim < FORMULAS[self.scorer].step:
            raise ParameterError(f"{name} pairs its columns, so dim must be at least 2.")
        if (self.margin is None) != (self.loss == "softmax"):
            raise ParameterError(
                f"{name}: the losses 'adversarial' and 'margin' need a margin, such as 6 or 2, "
                "and 'softmax' takes none."
            )

    @property
    def formula(self) -> Formula:
        kind = FORMULAS[self.scorer]
        return kind(self.dim - self.dim % kind.step, self._settings())

    @property
    def pace(self) -> float:
        """What keeps the length of a row's step the same at every width."""
        return (128 / max(self.dim, 16)) ** 0.5

    def entities(self, count: int) -> Table:
        """Entities before training."""
        return Table(
            1e-3 * torch.randn(count, self.formula.dim), pace=self.pace * gentleness(count)
        )

    @abstractmethod
    def relations(self, count: int) -> Table:
        """Relations before training."""

    def model(self, entities: Table, relations: Table, triples: Triples) -> Model:
        return Model(*self._parts(entities, relations))

    def plan(self, n_triples: int) -> Plan:
        epochs = self.epochs or int(np.clip(60 * (1e5 / n_triples) ** 0.3, 10, 100))
        usual = 2 ** round(np.log2(n_triples / self.fewest_steps))
        size = self.batch_size or int(np.clip(usual, 32, 1024))
        return Plan(epochs, size, self.run, self.negatives, self.sampler, self.learning_rate)

    def penalty(self, n_entities: int) -> float:
        if self.regularization is not None:
            return self.regularization
        # Vectors start near zero, and against the full penalty they take many passes to grow.
        share = min(n_entities / 40_000, self.epochs / 10 if self.epochs else 1, 1)
        return round(self.usual_penalty * share**0.5, 4)

    def triples(self, graph: Graph) -> tuple[Triples, Triples]:
        """The triples to learn from, and those to validate on, which may be none."""
        edges = graph.edge_list()
        train = training_part(edges.split, len(edges))
        valid = edges.split.get("valid", np.zeros_like(train))
        if not (edges.sources != edges.targets)[train].any():
            raise InputError("No training triple joins two entities: there is nothing to learn.")
        if not train.all():
            note(
                f"{self.method.name} learns from the {train.sum():,} triples of the train part, "
                f"stops by the {valid.sum():,} of the valid part, and does not read the other "
                f"{(~train & ~valid).sum():,}."
            )
        return Triples.of(edges[train], graph.directed), Triples.of(edges[valid], graph.directed)

    def embedding(self, graph: Graph, learned: Any, train: Triples, info: dict) -> Embedding:
        """What ``Model.learned`` gave, in a form that needs no PyTorch."""
        assert graph.relations is not None
        (entities, relations, weights), formula = learned, self.formula
        seen = np.bincount(train.relations, minlength=train.n_relations) > 0
        shared = {
            "relation_names": graph.relations.names[seen],
            "relations": relations[: len(seen)][seen],
            "inverse_relations": relations[len(seen) :][seen],
            **{name: np.asarray(value) for name, value in weights.items()},
        }
        extra = {formula.extra: entities[:, formula.dim :].copy()} if formula.extra else {}
        return Embedding(
            graph.ids,
            entities[:, : formula.dim],
            scorer=self.scorer,
            arrays=shared | extra,
            shared=tuple(shared),
            flags={"untrained": train.degrees(graph.n_nodes) == 0},
            info=info,
        )

    def _embed(self, graph: Graph) -> Embedding:
        train, valid = self.triples(graph)
        learned, info = self._learn(graph.n_nodes, train, valid)
        return self.embedding(graph, learned, train, info)

    @replaceable
    def _learn(self, n: int, train: Triples, valid: Triples) -> tuple[Any, dict[str, Any]]:
        rng = np.random.default_rng(self.seed)
        tables = self.entities(n), self.relations(2 * train.n_relations)
        model = self.model(*tables, train).to(self.device)
        validate = validation(model, train, valid, n)
        info = train_on(model, train, self.plan(len(train)), rng, self.method.name, validate)
        return model.learned(), info

    def _settings(self) -> dict[str, Any]:
        """The parameters that the formula reads."""
        return {}

    def _parts(self, entities: Table, relations: Table) -> tuple[Any, ...]:
        penalty = self.penalty(len(entities.values))
        return self.formula, entities, relations, Objective(self.loss, self.margin or 0, penalty)


def gentleness(n_entities: int) -> float:
    """Few entities are all in every step, and long first steps would leave them as noise."""
    return float(np.clip(n_entities / 15_000, 0.01, 1)) ** 0.25
