"""What is timed. The lists of methods, formats, tasks and commands are gravec's own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import gravec
from benchmarks.wide import sources
from gravec.cli import COMMANDS
from gravec.io import formats, vectors
from gravec.tasks import TASKS


@dataclass(frozen=True)
class Job:
    """``prepare(input)`` returns the call to time, and a function that gives the same as a command.

    ``size`` is that of the large input. A ``central`` job runs on every shape. ``quadratic`` says
    that the algorithm needs time for each pair of nodes.
    """

    group: str
    name: str
    size: int
    prepare: Callable
    traits: tuple[str, ...] = ()
    central: bool = False
    quadratic: bool = False
    method: gravec.registry.Method | None = None


# Sizes at which a fit takes about a second. Other families take 5,000 nodes.
_SIZES = {"blend": 20_000, "factor": 20_000, "whole-graph": 20_000}
_SIZES |= dict.fromkeys(["netmf", "grarep", "m-nmf"], 5000)
_SIZES |= dict.fromkeys(["t-sne", "umap", "sparse-pca", "poincare", "lorentz", "spherical"], 2000)
# The default, and a method of each engine.
_CENTRAL = "auto node2vec prone laplacian-eigenmaps struc2vec isomap gcn gat complex ctdne poincare"
_CENTRAL += " graph-blend"
_FAMILY_TRAITS = {
    "heterogeneous": ("types",),
    "bipartite": ("bipartite",),
    "knowledge": ("direction",),
    "neural": ("features",),
    "whole-graph": ("graphs", "types"),
}
_TASK_TRAITS = {
    "node": ("labels",),
    "label": ("labels",),
    "cluster": ("labels",),
    "edge": ("relations",),
    "sign": ("signs",),
    "direction": ("direction",),
    "hyperedge": ("hyperedges",),
    "future": ("time",),
    "stability": ("time",),
    "recommend": ("bipartite",),
    "pairs": ("pairs",),
    "triple": ("relations", "direction"),
    "graph": ("graphs", "types"),
}


def _flags(options):
    """Keywords as the command line spells them."""
    for name, value in options.items():
        yield from ("--set", f"{name}={value}") if name in "pq" else (f"--{name}", value)


def _on_graph(command, output="", **options):
    """A command that takes the graph first, and its function."""

    def prepare(given):
        written = ["-o", given.folder / f"out{output}"] if output else []
        call = partial(getattr(gravec, command), given.data, **options)
        return call, lambda: [command, *given.arguments, *_flags(options), *written]

    return prepare


def methods():
    embed = partial(_on_graph, "embed", ".parquet")
    for method in gravec.methods():
        size = _SIZES.get(method.name, _SIZES.get(method.family, 5000))
        traits = tuple({*method.needs, *_FAMILY_TRAITS.get(method.family, ())})
        facts = method.name in _CENTRAL.split(), method.cost.pair_seconds > 0, method
        yield Job("methods", method.name, size, embed(method=method.name), traits, *facts)
    yield Job(
        "methods", "node2vec:biased", 5000, embed(method="node2vec", p=0.25, q=4), central=True
    )
    yield Job("methods", "auto:link", 10_000, embed(task="link"), central=True)
    for trait in ("labels", "features", "signs", "time", "bipartite", "hyperedges"):
        yield Job("methods", f"auto:{trait}", 10_000, embed(), (trait,))


def _reader(make, read=gravec.read, **options):
    def prepare(given):
        source = make(given)
        words = (lambda: ["info", source, *_flags(options)]) if isinstance(source, Path) else None
        return partial(read, source, **options), words

    return prepare


def _side_reader(name):
    def prepare(given):
        edges, side = given.csv("edges", given.table), given.csv(name, given.sides[name])
        return partial(gravec.read, edges, **{name: side}), lambda: ["info", *given.arguments]

    return prepare


def _loader(extension):
    def prepare(given):
        path = given.saved(extension=extension)
        return partial(gravec.load, path), lambda: ["similar", path, "n0"]

    return prepare


def _extensions():
    return [each.extensions[0] for each in vectors.FORMATS.values()] + [".csv.gz"]


def readers():
    for name in dict.fromkeys([*formats.NAMES, *sources.BULK, *sources.ITEMISED]):
        size = 100_000 if name in sources.BULK else 10_000
        options = {"format": name} if name == "groups" else {}
        prepare = _reader((sources.BULK | sources.ITEMISED)[name], **options)
        yield Job("readers", name, size, prepare, central=name == "csv")
    yield Job("readers", "where", 100_000, _reader(sources.BULK["csv"], where="source != 'n1'"))
    for name, trait in {"labels": "labels", "nodes": "types", "features": "features"}.items():
        yield Job(
            "readers",
            name,
            10_000 if name == trait == "features" else 100_000,
            _side_reader(name),
            (trait,),
        )
    for name, make in sources.COLLECTIONS.items():
        yield Job(
            "readers", name, 50_000, _reader(make, gravec.read_collection), ("graphs", "types")
        )
    for extension in _extensions():
        yield Job("readers", f"load{extension}", 20_000, _loader(extension))


def _writer(extension):
    def prepare(given):
        path = given.folder / f"out{extension}"
        words = lambda: ["embed", *given.arguments, "-m", "fastrp", "-o", path]  # noqa: E731
        return partial(given.vectors.save, path), words

    return prepare


def _exporter(name):
    return lambda given: (getattr(given.graph, name), None)


def writers():
    for extension in _extensions():
        yield Job("writers", f"save{extension}", 20_000, _writer(extension))
    for name in ("to_networkx", "to_scipy", "to_pyg"):
        yield Job("writers", name, 20_000, _exporter(name))


def _predict_signs(given):
    pairs = given.table[["source"]].assign(target=given.table.target.to_numpy()[::-1])[:1000]
    pairs = pairs[pairs.source != pairs.target]
    words = ["--task", "sign", "--pairs", given.csv("pairs", pairs)]
    call = partial(gravec.predict, given.data, task="sign", pairs=pairs)
    return call, lambda: ["predict", *given.arguments, *words]


def _predict_triples(given):
    query = given.table.source[0], given.table.relation[0], "?"
    call = partial(gravec.predict, given.data, query=query)
    return call, lambda: ["predict", *given.arguments, "--query", *query]


def tasks():
    """``evaluate`` gets a quick method, so that the task is timed. ``predict`` has its default."""
    for name in TASKS:
        method = {"triple": "distmult", "graph": "wl-subtree"}.get(name, "fastrp")
        method = "sign-blend" if name == "sign" else method
        prepare = _on_graph("evaluate", method=method, task=name, repeats=1)
        size, traits = 5000 if name == "triple" else 20_000, _TASK_TRAITS.get(name, ())
        yield Job("tasks", f"evaluate:{name}", size, prepare, traits, name in ("link", "node"))
    for name in ("link", "future", "hyperedge", "label", "community", "outlier", "recommend"):
        prepare, traits = _on_graph("predict", task=name), _TASK_TRAITS.get(name, ())
        pairwise = name in ("outlier", "recommend", "hyperedge")
        yield Job("tasks", f"predict:{name}", 10_000, prepare, traits, name == "link", pairwise)
    yield Job("tasks", "predict:sign", 10_000, _predict_signs, _TASK_TRAITS["sign"])
    yield Job("tasks", "predict:triple", 5000, _predict_triples, _TASK_TRAITS["triple"])
    yield Job("tasks", "predict:graph", 20_000, _on_graph("predict"), ("graphs", "types", "gaps"))


def _commands(given):
    """For each command: the call, and its words after the command's name."""
    out, data = given.folder / "out.parquet", given.data
    html, png, mapped = (out.with_suffix(end) for end in (".html", ".png", ".gravec"))
    graph = lambda *more: [*given.arguments, *more]  # noqa: E731
    changed = lambda *more: [given.saved("earlier"), *graph(*more)]  # noqa: E731
    pairs = lambda: given.table[["source", "target"]]  # noqa: E731
    return {
        "info": (lambda: gravec.info(data), graph),
        "compare": (
            lambda: gravec.compare(data, ["fastrp", "prone"], repeats=1),
            lambda: graph("-m", "fastrp", "-m", "prone", "--repeats", 1),
        ),
        "tune": (
            lambda: gravec.tune(data, "fastrp", trials=3),
            lambda: graph("-m", "fastrp", "--trials", 3),
        ),
        "similar": (
            lambda: [given.vectors.similar(node) for node in data.ids[:20]],
            lambda: [given.saved(), *data.ids[:20]],
        ),
        "similar:all": (
            lambda: given.vectors.similar(list(data.ids)),
            lambda: [given.saved(), "--all", "-o", out.with_suffix(".csv")],
        ),
        "pool": (
            lambda: gravec.edge_vectors(given.vectors, pairs()),
            lambda: [given.saved(), "--edges", given.csv("pairs", pairs()), "-o", out],
        ),
        "extend": (lambda: gravec.extend(given.earlier, data), lambda: changed("-o", out)),
        "refit": (lambda: gravec.refit(given.earlier, data), lambda: changed("-o", out)),
        "drift": (lambda: gravec.drift(given.earlier, data), changed),
        "align": (
            lambda: gravec.align(given.vectors, given.earlier),
            lambda: [given.saved(), given.saved("earlier"), "-o", out],
        ),
        "timeline": (
            lambda: gravec.timeline(data, "prone", snapshots=4),
            lambda: graph("-m", "prone", "--snapshots", 4, "-o", mkdtemp(dir=given.folder)),
        ),
        "kernel": (lambda: gravec.kernel(data), lambda: graph("-o", out.with_suffix(".npy"))),
        "distance": (lambda: gravec.distance(data, data), lambda: [graph()[0], *graph()]),
        "nearest": (
            lambda: gravec.nearest(data, data[:20]),
            lambda: graph(*data.ids[:20]),
        ),
        "transform": (
            lambda: gravec.transform(given.vectors, data),
            lambda: [given.saved(), *graph("-o", out)],
        ),
        "report": (
            lambda: gravec.report(given.vectors, data, html),
            lambda: [given.saved(), "--graph", *graph("-o", html)],
        ),
        "plot": (
            lambda: gravec.plot(given.vectors).savefig(png),
            lambda: [given.saved(), "-o", png],
        ),
        "walks": (lambda: gravec.walks(data), lambda: graph("-o", out.with_suffix(".txt"))),
        "convert": (lambda: gravec.convert(data, mapped), lambda: graph("-o", mapped)),
        "methods": (gravec.methods, list),
    }


def _command(name):
    if name in ("embed", "evaluate", "predict"):
        return _on_graph(name, ".parquet" * (name == "embed"))

    def prepare(given):
        call, words = _commands(given)[name]
        return call, lambda: [name.partition(":")[0], *words()]

    return prepare


def commands():
    traits = dict.fromkeys(["kernel", "nearest", "transform"], ("graphs",))
    traits |= {"timeline": ("time",), "report": ("labels",)}
    for name in [*(command.__name__ for command in COMMANDS), "similar:all"]:
        pairwise = name in ("kernel", "similar:all")
        size = 50_000 if name in ("info", "similar", "convert") else 10_000
        yield Job(
            "commands", name, size, _command(name), traits.get(name, ()), name == "info", pairwise
        )


GROUPS = {group.__name__: group for group in (methods, readers, writers, tasks, commands)}
