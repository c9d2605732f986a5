"""The walk methods beside PecanPy and GRAPE: ``python -m benchmarks.walk [PART] [GRAPH...]``."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from statistics import geometric_mean, median

import numpy as np

import gravec
from benchmarks import data
from benchmarks.harness import GRAVEC, table
from benchmarks.peers import GRAPE, PECANPY
from benchmarks.quality import micro_f1

GRAPHS = ("cora", "ppi", "blogcatalog", "github", "dblp-citation")
WALKS = {"walk_length": 80, "num_walks": 10}
TRAINING = {**WALKS, "dim": 128, "window": 10}
BIASES = {"deepwalk": {"p": 1, "q": 1}, "node2vec": {"p": 0.25, "q": 4}}


def keep(tool, graph, result):
    """Leave a peer's vectors for the suites that need their quality alone."""
    (data.CACHE / "vectors").mkdir(exist_ok=True)
    np.savez(
        data.CACHE / f"vectors/{tool.name}-{graph}.npz", ids=result.ids, vectors=result.vectors
    )


def peers(graphs):
    """Edge file to vectors. Must: 15x PecanPy and 4x GRAPE, at PecanPy's F1 less half a point."""
    row = table("Graph", "Method", "Tool", "Seconds", "Peak GB", "Micro-F1", "Time over gravec's")
    ratios = defaultdict(list)
    for graph in graphs:
        for method, biases in BIASES.items():
            for tool in (GRAVEC, GRAPE, PECANPY):
                result = tool.run("node2vec", data.edge_file(graph), **biases, **TRAINING)
                if tool is GRAVEC:
                    ours = result.seconds
                elif method == "deepwalk":
                    keep(tool, graph, result)
                ratios[method, tool.name].append(ratio := result.seconds / ours)
                f1 = micro_f1(graph, result.ids, result.vectors)
                row(
                    graph,
                    method,
                    tool.name,
                    f"{result.seconds:.2f}",
                    result.gigabytes,
                    f1,
                    f"{ratio:.1f}",
                )
    row = table("Method", "Peer", "Geometric mean of the ratios")
    for (method, peer), values in ratios.items():
        if peer != GRAVEC.name:
            row(method, peer, f"{geometric_mean(values):.1f}")


def walks(graphs):
    """Walks alone, in millions of steps a second. Must: 4x GRAPE."""
    row = table("Graph", "p", "q", "gravec", "GRAPE", "Ratio")
    for graph in graphs:
        for biases in BIASES.values():
            path = data.edge_file(graph)
            runs = [t.run("walks", path, repeats=3, **biases, **WALKS) for t in (GRAVEC, GRAPE)]
            ours, theirs = (run.count / run.seconds / 1e6 for run in runs)
            row(
                graph,
                *map(str, biases.values()),
                f"{ours:.0f}",
                f"{theirs:.1f}",
                f"{ours / theirs:.1f}",
            )


def scale(graphs):
    """Widths, weights and a large graph. Must: com-dblp at half blogcatalog's rate in 1 GB."""
    plain, rng = data.edge_file("blogcatalog"), np.random.default_rng(0)
    weighted = data.cached_edges(
        "blogcatalog-weighted",
        lambda: [
            ("source", "target", "weight"),
            *((*edge, f"{rng.lognormal():.4f}") for edge in data.rows("blogcatalog", "edges")),
        ],
    )
    jobs = [(plain, {"dim": dim}) for dim in (16, 100, 128, 256)]
    jobs += [(plain, BIASES["node2vec"]), (weighted, {}), (weighted, BIASES["node2vec"])]
    jobs += [(data.edge_file("com-dblp"), {})]
    row = table("Graph", "Settings", "Seconds", "Million steps a second", "Peak GB")
    for path, settings in jobs:
        result = GRAVEC.run("node2vec", path, **{**TRAINING, **settings})
        rate = len(result.ids) * WALKS["walk_length"] * WALKS["num_walks"] / result.seconds / 1e6
        described = ", ".join(f"{name}={value}" for name, value in settings.items())
        row(path.stem, described, f"{result.seconds:.2f}", f"{rate:.1f}", result.gigabytes)


def family(graphs):
    """Every walk method at its defaults, then DeepWalk as published. Must: 0.41 for the last."""
    graphs = graphs[:3]
    row = table("Method", *(f"{graph}: seconds / micro-F1" for graph in graphs))
    for name in (method.name for method in gravec.methods() if method.family == "walk"):
        runs = {graph: GRAVEC.run("embed", data.edge_file(graph), method=name) for graph in graphs}
        row(
            name,
            *(f"{r.seconds:.2f} / {micro_f1(g, r.ids, r.vectors):.3f}" for g, r in runs.items()),
        )
    paper = GRAVEC.run("embed", data.edge_file("blogcatalog"), method="deepwalk", preset="paper")
    f1 = micro_f1("blogcatalog", paper.ids, paper.vectors, splits=10, length=None)
    row = table("DeepWalk on blogcatalog, 80 walks of 40", "Seconds", "Micro-F1", "Published")
    row("Unscaled rows, 50% of the labels, 10 splits", f"{paper.seconds:.2f}", f1, 0.4151)


def start(graphs):
    """The command from start to end. Must: 0.3 s for help; karate in 1.5 s warm and 12 s cold."""
    with tempfile.TemporaryDirectory() as folder:

        def seconds(*arguments):
            began = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "gravec", *arguments],
                env={**os.environ, "NUMBA_CACHE_DIR": folder},
                check=True,
                capture_output=True,
            )
            return time.perf_counter() - began

        karate = "embed", "karate", "-m", "node2vec", "-o", f"{folder}/karate.parquet"
        row = table("Command", "Seconds")
        row("`gravec --help`", f"{median(seconds('--help') for _ in range(5)):.2f}")
        row("node2vec on karate, nothing compiled yet", f"{seconds(*karate):.2f}")
        row("The same again", f"{median(seconds(*karate) for _ in range(5)):.2f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, walks, scale, family, peers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=list(parts))
    parser.add_argument("graphs", nargs="*", default=GRAPHS)
    arguments = parser.parse_args()
    for name in [arguments.part] if arguments.part else parts:
        parts[name](arguments.graphs)
