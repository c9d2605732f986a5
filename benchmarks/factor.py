"""The factorization and projection methods. See docs/benchmarks/factor.md.

speed      time each job beside its peer, and keep the vectors
quality    score the kept vectors
scale      embed a generated graph of 2 million nodes and 20 million edges
times      time every method at its default settings
scores     score every method at its default settings
published  reproduce the published figures
"""

import argparse
from dataclasses import asdict, dataclass
from functools import cache
from timeit import timeit

import numpy as np

import gravec
from benchmarks import data
from benchmarks.harness import GRAVEC, THREADS, Result, Tool, table
from benchmarks.peers import KARATECLUB, NODEVECTORS, PYCLEORA, SKNETWORK
from benchmarks.quality import micro_f1

FASTRP = Tool("fastrp", ("fastrp[sparse]==0.1.1",))

GRAPHS = ("ppi", "blogcatalog", "dblp-citation", "com-dblp")
KEPT = data.CACHE / "factor"


@dataclass(frozen=True)
class Job:
    ours: dict
    peer: Tool
    theirs: dict
    graphs: tuple[str, ...] = GRAPHS
    features: bool = False


def karateclub(ours, model, graphs, features=False, **settings):
    return Job(ours, KARATECLUB, {"model": model, **settings}, graphs, features)


def cleora(**settings):
    return Job({"method": "cleora", **settings}, PYCLEORA, {"dim": 128, **settings})


def fastrp(*weights):
    ours = {"method": "fastrp", "hop_weights": weights, "degree_power": 0}
    return Job(ours, FASTRP, {"dim": 128, "weights": weights})


# Every job makes 128 columns.
JOBS = {
    "prone": Job({"method": "prone"}, NODEVECTORS, {"dim": 128}),
    "laplacian-eigenmaps": Job({"method": "laplacian-eigenmaps"}, SKNETWORK, {"dim": 128}),
    "cleora": cleora(iterations=40, whiten=True),
    "cleora-plain": cleora(iterations=8, whiten=False),
    "fastrp": fastrp(0, 0, 0, 1, 4),
    "fastrp-2": fastrp(0, 1, 1),
    "netmf": karateclub({"method": "netmf"}, "NetMF", ("ppi",), dimensions=128, order=10),
    "netmf-2": karateclub(
        {"method": "netmf", "window": 2}, "NetMF", ("com-dblp",), dimensions=128, order=2
    ),
    "grarep": karateclub({"method": "grarep"}, "GraRep", ("pubmed",), dimensions=32, order=4),
    "hope": karateclub(
        {"method": "hope", "proximity": "common-neighbours"}, "HOPE", ("com-dblp",), dimensions=128
    ),
    "tadw": karateclub(
        {"method": "tadw"}, "TADW", ("coauthor-cs",), True, dimensions=64, reduction_dimensions=200
    ),
}

# Method, settings, graph, share of labels for training, and the lowest figure that was checked.
PUBLISHED = [
    ("prone", {}, "ppi", 0.9, 0.2632, "CogDL"),
    ("prone", {}, "blogcatalog", 0.9, 0.4363, "CogDL"),
    ("prone", {}, "ppi", 0.5, 0.2460, "CogDL's paper"),
    ("prone", {}, "blogcatalog", 0.5, 0.4116, "CogDL's paper"),
    ("netmf", {"preset": "paper"}, "ppi", 0.9, 0.2486, "CogDL"),
    ("netmf", {"preset": "paper"}, "blogcatalog", 0.9, 0.4349, "CogDL"),
    ("netsmf", {"preset": "paper"}, "ppi", 0.9, 0.2439, "CogDL"),
    ("netsmf", {"preset": "paper"}, "blogcatalog", 0.9, 0.4321, "CogDL"),
    ("laplacian-eigenmaps", {}, "ppi", 0.9, 0.2333, "CogDL"),
    ("laplacian-eigenmaps", {}, "blogcatalog", 0.9, 0.4240, "CogDL"),
    ("laplacian-eigenmaps", {}, "wiki", 0.5, 0.277, "OpenNE"),
    ("hope", {}, "ppi", 0.9, 0.2294, "CogDL"),
    ("hope", {}, "blogcatalog", 0.9, 0.3482, "CogDL"),
    ("hope", {"proximity": "common-neighbours"}, "blogcatalog", 0.5, 0.336, "OpenNE"),
    ("hope", {"proximity": "common-neighbours"}, "wiki", 0.5, 0.601, "OpenNE"),
    ("grarep", {}, "ppi", 0.9, 0.2203, "CogDL"),
    ("grarep", {}, "blogcatalog", 0.9, 0.3399, "CogDL"),
    ("grarep", {}, "blogcatalog", 0.5, 0.399, "OpenNE"),
    ("grarep", {}, "wiki", 0.5, 0.608, "OpenNE"),
    ("graph-factorization", {}, "blogcatalog", 0.5, 0.235, "OpenNE"),
    ("graph-factorization", {}, "wiki", 0.5, 0.618, "OpenNE"),
    ("tadw", {"preset": "paper"}, "cora", 0.1, 0.780, "OpenNE"),
]


def feature_file(name):
    return str(data.cached_edges(f"{name}-features", lambda: data.rows(name, "features")))


def run(tool, name, features=False, **settings):
    if features:  # The warm-up graph has no features.
        settings |= {"features": feature_file(name), "warm": False}
    return tool.run("fit", data.edge_file(name), **settings)


def selected(args):
    for key in args.only or JOBS:
        for name in args.graphs or JOBS[key].graphs:
            yield key, JOBS[key], name


def speed(args):
    KEPT.mkdir(parents=True, exist_ok=True)
    row = table("Job", "Graph", "Peer, s", "gravec, s", "Speed-up", "Peer, GB", "gravec, GB")
    for key, job, name in selected(args):
        repeats = 3 if name in GRAPHS[:2] and job.peer != KARATECLUB else 1
        theirs = run(job.peer, name, job.features, repeats=repeats, **job.theirs)
        if theirs.seconds < 0.05:  # A few milliseconds need more runs to settle.
            repeats = 31
            theirs = run(job.peer, name, job.features, repeats=repeats, **job.theirs)
        ours = run(GRAVEC, name, job.features, repeats=max(repeats, 3), **job.ours)
        ratio = f"{theirs.seconds / ours.seconds:.1f}x"
        seconds = (f"{each.seconds:.3g}" for each in (theirs, ours))
        row(key, name, *seconds, ratio, theirs.gigabytes, ours.gigabytes)
        for side, result in (("peer", theirs), ("gravec", ours)):
            fields = {field: value for field, value in asdict(result).items() if value is not None}
            np.savez(KEPT / f"{key}-{name}-{side}.npz", **fields)


def quality(args):
    row = table("Job", "Graph", "Peer, micro-F1", "gravec, micro-F1")
    for key, _, name in selected(args):
        paths = [KEPT / f"{key}-{name}-{side}.npz" for side in ("peer", "gravec")]
        if all(path.exists() for path in paths):
            results = (Result(**np.load(path)) for path in paths)
            row(key, name, *(micro_f1(name, each.ids, each.vectors) for each in results))


def scale(args):
    row = table("Method", "Nodes", "Edges", "Seconds", "Peak GB")
    for method in args.only or ("prone", "fastrp", "cleora"):
        size = {"n_nodes": 2_000_000, "mean_degree": 20.1}
        result = GRAVEC.run("generated", "", warm=False, method=method, **size)
        row(method, f"{size['n_nodes']:,}", f"{result.count:,}", result.seconds, result.gigabytes)


@cache
def graph_for(name, features):
    """The graph, or None if it lacks the features that are wanted."""
    path = data.folder(name) / "features.tsv.gz"
    if features and not path.exists():
        return None
    return gravec.read(data.edge_file(name), weight=False, features=path if features else None)


def at_defaults(args, measure):
    names = args.graphs or ("cora", "ppi", "blogcatalog", "dblp-citation")
    row = table("Method", *names)
    for method in gravec.methods():
        if method.family == "factor" and method.name in (args.only or [method.name]):
            gravec.embed(graph_for("cora", bool(method.needs)), method.name)  # Warms it up.
            graphs = {name: graph_for(name, bool(method.needs)) for name in names}
            cells = ("" if g is None else measure(method.name, g, n) for n, g in graphs.items())
            row(method.name, *cells)


def times(args):
    def seconds(method, graph, name):
        return timeit(lambda: gravec.embed(graph, method, n_jobs=THREADS), number=1)

    at_defaults(args, seconds)


def scores(args):
    def score(method, graph, name):
        embedding = gravec.embed(graph, method)
        return micro_f1(name, embedding.ids, embedding.vectors)

    at_defaults(args, score)


def published(args):
    row = table("Method", "Settings", "Graph", "Labels", "Source", "Published", "gravec")
    for method, settings, name, share, figure, source in PUBLISHED:
        if method in (args.only or [method]) and name in (args.graphs or [name]):
            result = gravec.embed(graph_for(name, method == "tadw"), method, **settings)
            # CogDL gives its spectral vectors length 1. All others are scored as they come.
            length = 1 if (method, source) == ("laplacian-eigenmaps", "CogDL") else None
            score = micro_f1(
                name, result.ids, result.vectors, share=share, splits=10, length=length
            )
            shown = ", ".join(f"{key}={value}" for key, value in settings.items())
            row(method, shown, name, f"{share:.0%}", source, figure, score)


if __name__ == "__main__":
    commands = {each.__name__: each for each in (speed, quality, scale, times, scores, published)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", choices=commands)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these jobs or methods")
    parser.add_argument("--graphs", nargs="+", metavar="NAME")
    args = parser.parse_args()
    gravec.set_quiet()
    commands[args.command](args)
