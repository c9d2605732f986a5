"""The role methods: ``python -m benchmarks.roles airports | peers | scale [GRAPH...]``."""

import argparse

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import gravec
from benchmarks import data
from benchmarks.harness import GRAVEC, table
from benchmarks.peers import KARATECLUB
from benchmarks.quality import labelled, micro_f1

ROLES = ("struc2vec", "role2vec", "graphwave", "rolx")
AIRPORTS = ("brazil-airports", "europe-airports")
SEEDS = 5

# From the README of kerighan/rolewalk. Its row for ReFeX is not RolX, only RolX's input.
PUBLISHED = {
    "struc2vec": "0.705 / 0.561",
    "role2vec": "0.476 / 0.366",
    "graphwave": "0.769 / 0.561",
    "rolx": "ReFeX: 0.691 / 0.576",
}
# The same width as ours. GraphWave also gets our Chebyshev order, a tenth of its default.
PEER_SETTINGS = {
    "graphwave": {"model": "GraphWave", "sample_number": 64, "step_size": 0.3, "approximation": 10},
    "role2vec": {"model": "Role2Vec", "workers": 2},
}


def accuracy(name, ids, vectors):
    """Logistic regression on standardised columns: the mean of 50 stratified 80/20 splits."""
    x, truth = labelled(name, ids, np.asarray(vectors, np.float64))
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    splits = StratifiedShuffleSplit(50, test_size=0.2, random_state=0)
    with threadpool_limits(1):
        return cross_val_score(model, x, truth.argmax(axis=1), cv=splits).mean()


def airports(arguments):
    graphs = {name: gravec.read(data.edge_file(name)) for name in AIRPORTS}
    row = table("Method", "Brazil", "Europe", "Published")
    for title, scale in (("degree", np.asarray), ("log degree", np.log)):
        degrees = {name: scale(g.adjacency.sum(axis=1))[:, None] for name, g in graphs.items()}
        row(title, *(accuracy(name, graphs[name].ids, x) for name, x in degrees.items()), "")
    runs = [(method, None) for method in ROLES]
    runs += [("struc2vec", "paper"), ("role2vec", "paper"), ("graphwave", "karateclub")]
    for method, preset in sorted(runs, key=lambda run: ROLES.index(run[0])):
        seeds, cells = range(SEEDS if "2vec" in method else 1), []
        for name, graph in graphs.items():
            found = [gravec.embed(graph, method, preset=preset, seed=seed) for seed in seeds]
            scores = [accuracy(name, each.ids, each.vectors) for each in found]
            cells.append(f"{np.mean(scores):.3f}" + f" ± {np.std(scores):.3f}" * (len(seeds) > 1))
        row(method + (f", `{preset}`" if preset else ""), *cells, PUBLISHED[method])


def peers(arguments):
    row = table("Method", "Graph", "karateclub s", "gravec s", "Ratio", "Their F1", "Our F1")
    for method in arguments.methods or PEER_SETTINGS:
        for name in arguments.graphs or ["ppi"]:
            path = data.edge_file(name)
            theirs = KARATECLUB.run("fit", path, warm=False, **PEER_SETTINGS[method])
            ours = GRAVEC.run("fit", path, method=method)
            times = f"{theirs.seconds:.1f}", f"{ours.seconds:.2f}"
            scores = (micro_f1(name, result.ids, result.vectors) for result in (theirs, ours))
            row(method, name, *times, f"{theirs.seconds / ours.seconds:.0f}x", *scores)


def scale(arguments):
    """Any methods' seconds and peak gigabytes, from a graph in memory."""
    names = arguments.graphs or ["ppi", "blogcatalog", "dblp-citation"]
    row = table("Method", *names)
    for method in arguments.methods or ROLES:
        results = [GRAVEC.run("fit", data.edge_file(name), method=method) for name in names]
        row(method, *(f"{result.seconds:.2f} s, {result.gigabytes} GB" for result in results))


if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (airports, peers, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("graphs", nargs="*")
    parser.add_argument("--methods", nargs="+")
    parsed = parser.parse_args()
    gravec.set_quiet()
    suites[parsed.suite](parsed)
