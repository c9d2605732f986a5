"""Autoencoders, and other methods that learn from a graph without its labels."""

from dataclasses import replace
from typing import Any

from gravec.registry.neural import network
from gravec.registry.record import Cost, Method, Trait, Work


def _network(
    name: str,
    target: str,
    summary: str,
    *uses: Trait,
    effort: float = 1,
    dim: int = 128,
    step: float = 8500,
    **settings: Any,
) -> Method:
    record = network(name, f"autoencoders.{target}", summary, effort=effort, step=(step, 0))
    tiny = {"epochs": 8, "hidden": 16, "learning_rate": 0.02, **settings}
    return replace(
        record, family="autoencoder", uses=("features", *uses), dim=dim, test_settings=tiny
    )


def _shallow(
    name: str, target: str, summary: str, *uses: Trait, cost: Cost, **settings: Any
) -> Method:
    return Method(
        name,
        f"gravec.recipes.autoencoders.{target}",
        "autoencoder",
        summary,
        uses=uses,
        promises=("gpu",),
        extra="neural",
        cost=cost,
        test_settings=settings,
    )


METHODS = [
    _shallow(
        "sdne",
        "rows:SDNE",
        "An autoencoder of adjacency rows",
        "weights",
        cost=Cost(edge_bytes=60, node_seconds=5e-4, edge_seconds=1e-5, work=Work(12_000)),
        epochs=5,
        hidden=(16,),
    ),
    _shallow(
        "dngr",
        "rows:DNGR",
        "A denoising autoencoder of random surfing",
        "weights",
        cost=Cost(edge_bytes=60, node_seconds=1e-3, work=Work(25_000)),
        epochs=5,
        hidden=(16,),
        num_walks=10,
        window=3,
    ),
    _network("gae", "edges:GAE", "Graph convolutions that rebuild the edges", "weights", dim=64),
    _network("vgae", "edges:VGAE", "GAE with Gaussian codes", "weights", dim=64),
    _network(
        "arga", "edges:ARGA", "GAE whose codes must fool a critic", "weights", effort=2, dim=16
    ),
    Method(
        "mgae",
        "gravec.recipes.autoencoders.mgae:MGAE",
        "autoencoder",
        "Linear denoisers of smoothed features, in closed form",
        needs=("features",),
        uses=("weights",),
        cost=Cost(edge_bytes=60, node_seconds=5e-5, edge_seconds=1e-6, work=Work(6500)),
    ),
    _network(
        "dgi",
        "contrastive:DGI",
        "Real neighbourhoods against shuffled ones",
        "weights",
        effort=0.5,
        dim=512,
        step=31_000,
    ),
    _network(
        "grace",
        "contrastive:GRACE",
        "Contrast of two damaged views",
        "weights",
        effort=1.3,
        dim=256,
        step=43_000,
    ),
    _network(
        "bgrl", "contrastive:BGRL", "One view predicts another", "weights", effort=2, step=30_000
    ),
    _network(
        "graph2gauss",
        "graph2gauss:Graph2Gauss",
        "A Gaussian per node, from its features",
        "weights",
        "direction",
        effort=2,
        dim=64,
        step=13_000,
    ),
    _shallow(
        "attention-walk",
        "tables:AttentionWalk",
        "Skip-gram with a learned window",
        "weights",
        "direction",
        cost=Cost(tables=8, edge_bytes=60, node_seconds=1.6e-4, edge_seconds=1e-6, work=Work(2000)),
        epochs=25,
    ),
    _shallow(
        "graphgan",
        "tables:GraphGAN",
        "A generator of neighbours against a discriminator",
        "weights",
        cost=Cost(
            tables=14, edge_bytes=160, node_seconds=2.5e-4, edge_seconds=2e-6, work=Work(4000)
        ),
        epochs=2,
        samples=4,
    ),
]
