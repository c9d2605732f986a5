"""Methods for knowledge graphs."""

from gravec.registry.record import Cost, Method, Work

_SMALL_CONVE = {"batch_size": 64, "channels": 4, "dropout": 0}
_WORK = {"networks:ConvE": Work(edge_bytes=2900, most=122e6)}


def _triple(target: str, summary: str, seconds: float, tables: float = 4, name: str = "") -> Method:
    return Method(
        name or target.partition(":")[2].lower(),
        f"gravec.recipes.knowledge.{target}",
        "knowledge",
        summary,
        needs=("relations",),
        uses=("weights", "direction"),
        promises=("gpu",) if target.startswith("networks") else ("gpu", "ray"),
        extra="neural",
        cost=Cost(
            tables=tables, edge_bytes=160, edge_seconds=seconds, work=_WORK.get(target, Work())
        ),
        test_settings={"epochs": 8, "batch_size": 512}
        | (_SMALL_CONVE if "ConvE" in target else {}),
    )


METHODS = [
    _triple("distances:TransE", "Relations as shifts", 4e-4),
    _triple("bilinear:DistMult", "Relations as scalings of the axes", 3e-4),
    _triple("bilinear:ComplEx", "Relations as complex scalings; the first choice", 3e-4),
    _triple("distances:RotatE", "Relations as rotations", 4e-4),
    _triple("distances:HAKE", "Levels and angles, for hierarchies of entities", 7e-4, 6),
    _triple("bilinear:RESCAL", "Relations as full matrices", 4e-4),
    _triple("bilinear:HolE", "Relations as circular correlations", 4e-4),
    _triple("networks:ConvE", "A convolution over entity and relation", 2e-3),
    _triple("distances:KG2E", "Entities and relations as Gaussians", 7e-4, 12),
    _triple("networks:RGCN", "A convolution over each relation's neighbours", 6e-4, 9, "r-gcn"),
]
