"""Methods for heterogeneous, multiplex, bipartite and signed graphs."""

from dataclasses import replace
from typing import Any

from gravec.registry.neural import network
from gravec.registry.record import Cost, Method, Trait, Work

_TYPED: tuple[Trait, ...] = ("types", "relations")


def _plain(name: str, target: str, family: str, summary: str, **facts: Any) -> Method:
    target = f"gravec.recipes.typed.{target}"
    facts.setdefault("promises", ("thread-stable", "gpu", "ray"))
    return Method(name, target, family, summary, **facts)


def _trained(name: str, target: str, family: str, summary: str, **facts: Any) -> Method:
    facts = {"promises": ("gpu",), "extra": "neural"} | facts
    return _plain(name, target, family, summary, **facts)


METHODS = [
    _plain(
        "metapath2vec",
        "walks:Metapath2Vec",
        "heterogeneous",
        "Skip-gram on walks along cycles of node types or relations",
        uses=("weights", *_TYPED),
        cost=Cost(tables=3, edge_bytes=250, node_seconds=1e-4),
    ),
    _plain(
        "just",
        "walks:JUST",
        "heterogeneous",
        "Skip-gram on walks that jump between node types",
        needs=("types",),
        uses=("weights",),
        cost=Cost(tables=3, edge_bytes=80, node_seconds=1.2e-4),
    ),
    _plain(
        "pte",
        "pte:PTE",
        "heterogeneous",
        "LINE on each kind of edge in turn, and on labels",
        uses=("weights", "labels", *_TYPED),
        cost=Cost(tables=3, edge_bytes=100, node_seconds=5e-5),
    ),
    _trained(
        "hin2vec",
        "hin2vec:HIN2Vec",
        "heterogeneous",
        "Vectors of nodes and of the metapaths that join them",
        uses=("weights", "direction", *_TYPED),
        promises=("gpu", "queries"),
        cost=Cost(tables=3, edge_bytes=250, node_seconds=4e-4),
        test_settings={"epochs": 12},
    ),
    replace(
        network(
            "han",
            "typed.attention:HAN",
            "Attention along and among metapaths",
            *_TYPED,
            effort=4,
            step=(24_000, 400),
        ),
        family="heterogeneous",
    ),
    replace(
        network(
            "hgt",
            "typed.attention:HGT",
            "A transformer with parameters for each type and relation",
            "direction",
            *_TYPED,
            effort=4,
            step=(16_000, 1000),
        ),
        family="heterogeneous",
    ),
    _trained(
        "dmgi",
        "dmgi:DMGI",
        "heterogeneous",
        "Deep Graph Infomax in each layer, and their consensus",
        uses=("features", *_TYPED),
        cost=Cost(
            tables=24, edge_bytes=300, node_seconds=1.2e-3, edge_seconds=2e-5, work=Work(12_000)
        ),
        test_settings={"epochs": 8},
    ),
    _plain(
        "gebe",
        "gebe:GEBE",
        "bipartite",
        "One SVD that counts the paths of every length between two sides",
        uses=("weights", "direction"),
        promises=("thread-stable",),
        cost=Cost(tables=6, edge_bytes=60, node_seconds=2e-6, edge_seconds=1e-7),
    ),
    _trained(
        "lightgcn",
        "lightgcn:LightGCN",
        "bipartite",
        "Free vectors, smoothed over the edges and trained to rank",
        uses=("weights", "types"),
        cost=Cost(tables=12, edge_bytes=150, node_seconds=1e-4, edge_seconds=1e-5),
        test_settings={"epochs": 15},
    ),
    replace(
        network(
            "pinsage",
            "typed.pinsage:PinSage",
            "GraphSAGE over the nodes that short walks visit most",
        ),
        family="bipartite",
        uses=("features", "weights", "types"),
    ),
    _plain(
        "sign-blend",
        "sign_blend:SignBlend",
        "signed",
        "Camps, standing and place in a few columns that predict signs",
        needs=("signs",),
        uses=("weights", "direction", "features"),
        promises=("thread-stable",),
        cost=Cost(tables=1, node_bytes=4000, edge_bytes=150, node_seconds=2e-5, edge_seconds=1e-6),
    ),
    _trained(
        "signed-gcn",
        "signed_gcn:SignedGCN",
        "signed",
        "Convolutions that follow balance theory",
        needs=("signs",),
        uses=("weights", "direction", "features"),
        cost=Cost(tables=30, edge_bytes=300, node_seconds=3e-4, edge_seconds=5e-6),
        test_settings={"epochs": 8},
    ),
    _trained(
        "dne-sbp",
        "dne_sbp:DNESBP",
        "signed",
        "An autoencoder of signed rows that keeps foes apart",
        needs=("signs",),
        uses=("weights", "direction"),
        cost=Cost(node_bytes=12_000, edge_bytes=150, node_seconds=5e-4, edge_seconds=5e-6),
        test_settings={"epochs": 5, "hidden": (16,)},
    ),
]
