"""Knowledge-graph training with the table of entities sharded.

As in ``skipgram``, every two partitions meet once in an episode, and the ordinary trainer runs on
their triples. The table of relations is small. Each meeting trains a copy of it, and the copies
are averaged after each stage.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch

from gravec.arrays import Array
from gravec.engines.neural.loop import session
from gravec.engines.partitions.seating import Seating
from gravec.engines.sharded.cluster import Cluster, Ref
from gravec.engines.sharded.rotation import FEWEST_EPISODES, Rotation, halves
from gravec.engines.triple.model import Model
from gravec.engines.triple.tables import Table
from gravec.engines.triple.training import Plan, train_on
from gravec.engines.triple.triples import Triples
from gravec.kernels.random import subseed
from gravec.messages import warn

if TYPE_CHECKING:
    from gravec.recipes.knowledge.base import TripleMethod


class Shard(NamedTuple):
    """Rows of entities or of relations, and the number of triples that each is in."""

    values: Array
    squares: Array
    counts: Array


class Recipe(NamedTuple):
    """A method, and the pace of each table, which may depend on the whole table's length."""

    method: TripleMethod
    paces: tuple[float, float]

    def model(self, entities: Shard, relations: Shard, triples: Any = None) -> Model:
        """A model that trains these shards in place."""
        tables = zip((entities, relations), self.paces, strict=True)
        first, second = (Table(shard.values, shard.squares, pace) for shard, pace in tables)
        return self.method.model(first, second, triples)


def learn(
    cluster: Cluster, method: TripleMethod, n: int, train: Triples, valid: Triples
) -> tuple[Any, dict[str, Any]]:
    """As ``TripleMethod._learn``, with the entities ``Sharded``."""
    if len(valid):
        warn("On Ray the valid part does not stop the training: every epoch runs.")
    with torch.device("meta"):  # Tables that take no memory.
        whole = method.entities(n)
    first = method.relations(2 * train.n_relations)
    recipe = Recipe(replace(method, regularization=method.penalty(n)), (whole.pace, first.pace))
    relations = cluster.put(_shard(first, np.zeros(len(first.values))))
    degrees, plan = train.degrees(n, loops=True), method.plan(len(train))
    rotation = Rotation(cluster, degrees, subseed(method.seed, 0))
    rotation.shards = [
        cluster.run(_new_shard, method, subseed(method.seed, 1, part), degrees[rows] * (rows >= 0))
        for part, rows in enumerate(rotation.rows())
    ]
    stages, seating, samplers = rotation.stages, cluster.put(rotation.seating), cluster.parts // 2
    each = -(-FEWEST_EPISODES // plan.epochs)  # Episodes in an epoch.
    order = np.random.default_rng(method.seed).permutation(len(train))
    pieces = [cluster.put(train[rows]) for rows in np.array_split(order, each * samplers)]
    spans = list(pairwise(np.linspace(*plan.span, plan.epochs * each * len(stages) + 1)))
    memory = plan.memory ** (1 / (each * len(stages)))

    def launch(episode: int) -> Iterator[Ref]:
        nonlocal relations
        drawn = [
            cluster.run(_sorted, piece, seating, episode, returns=len(stages) * samplers)
            for piece in pieces[episode % each :: each]
        ]
        buckets, shards = zip(*drawn, strict=True), rotation.shards
        for step, stage in enumerate(stages, episode * len(stages)):
            part = replace(plan, epochs=1, span=spans[step], memory=memory, share=2 / cluster.parts)
            copies = []
            for a, b in stage:
                rules = recipe, part, subseed(method.seed, 2, step, a)
                given = *rules, relations, shards[a], shards[b], *next(buckets)
                tally, copy, shards[a], shards[b] = cluster.run(_meet, *given, returns=4)
                copies.append(copy)
                yield tally
            relations = cluster.run(_averaged, *copies)

    losses = rotation.run(plan.epochs, each, launch, f"Training {method.method.name}")
    (trained,) = cluster.get([relations])
    none = _shard(method.entities(1), np.zeros(1))
    sample, *shared = recipe.model(none, _copy(trained)).learned()
    entities = rotation.table(partial(_decoded, recipe), sample.shape[1])
    return (entities, *shared), {"loss": losses}


def _shard(table: Table, counts: Array) -> Shard:
    return Shard(table.values.numpy(), table.squares.numpy(), counts)


def _copy(shard: Shard) -> Shard:
    return Shard(*map(np.copy, shard))


def _new_shard(method: TripleMethod, seed: int, degrees: Array) -> Shard:
    with session(seed, "cpu"):
        return _shard(method.entities(len(degrees)), degrees)


def _sorted(triples: Triples, seating: Seating, episode: int) -> list[Triples]:
    """For each meeting, its triples, with their entities numbered as they sit there."""
    parts, width = seating.shape
    first, seats = seating.places[:, [triples.heads, triples.tails]]
    heads, tails = (first + seating.turns(episode)[seats]) % parts
    stage = (np.arange(len(triples)) + episode) % (parts - 1)
    meeting, *sides = seating.routes()[stage, heads, tails].T
    heads, tails = seats + np.array(sides, np.int64) * width
    seated = replace(triples, heads=heads, tails=tails)
    ends = np.bincount(meeting, minlength=parts * (parts - 1) // 2).cumsum()
    return [seated[rows] for rows in np.split(np.argsort(meeting, kind="stable"), ends[:-1])]


def _meet(
    recipe: Recipe, plan: Plan, seed: int, relations: Shard, a: Shard, b: Shard, *buckets: Triples
) -> tuple[Array, Shard, Shard, Shard]:
    columns = ((t.heads, t.relations, t.tails, t.weights) for t in buckets)
    heads, kinds, tails, weights = map(np.concatenate, zip(*columns, strict=True))
    triples = Triples(heads, kinds, tails, weights, buckets[0].n_relations)
    counts = np.tile(np.bincount(kinds, minlength=triples.n_relations), 2)
    relations = _copy(relations)._replace(counts=counts)
    if not len(triples):
        return np.zeros(2), relations, a, b
    joined = Shard(*map(np.concatenate, zip(a, b, strict=True)))
    with session(seed, "cpu"):
        model, name = recipe.model(joined, relations, triples), recipe.method.method.name
        rng = np.random.default_rng(seed)
        (loss,) = train_on(model, triples, plan, rng, name, degrees=joined.counts)["loss"]
    return np.array([loss, 1]) * len(triples), relations, *halves(joined)


def _averaged(*copies: Shard) -> Shard:
    """Each relation's mean over the meetings, weighted by the triples that it had in each."""
    values, squares, counts = map(np.array, zip(*copies, strict=True))
    weights = counts + ~counts.any(axis=0)
    shares = (weights / weights.sum(axis=0)).astype(np.float32)
    return Shard(np.einsum("mr,mrd->rd", shares, values), (shares * squares).sum(0), counts.sum(0))


def _decoded(recipe: Recipe, entities: Shard) -> Array:
    with session(0, "cpu"):
        none = _shard(recipe.method.relations(2), np.zeros(2))
        return recipe.model(_copy(entities), none).learned()[0]
