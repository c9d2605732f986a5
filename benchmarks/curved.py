"""Curved spaces: ``python -m benchmarks.curved reconstruct | links | gensim|XX | scale | hgcn``."""

import argparse

import gravec
from benchmarks import data
from benchmarks.harness import GRAVEC, table
from benchmarks.peers import GENSIM

SHALLOW = ("poincare", "lorentz", "spherical")


def hypernyms():
    """The transitive closure of the hypernyms in wn18rr's training triples."""

    def closure():
        triples = data.rows("wn18rr", "train")
        graph = gravec.read([(h, t) for h, r, t in triples if r == "_hypernym"], directed=True)
        step = reach = graph.adjacency.astype(bool)
        while (further := reach + reach @ step).nnz > reach.nnz:
            reach = further
        return [graph.ids[[u, v]] for u, v in zip(*reach.nonzero(), strict=True) if u != v]

    return data.cached_edges("wn18rr-hypernyms", closure)


def reconstruct():
    mammals = data.edge_file("wordnet-mammals")
    methods = (*SHALLOW, "link-blend")
    row = table("Graph", "dim", *methods)
    for title, path, directed, dim, repeats in (
        ("wordnet-mammals", mammals, True, 5, 3),
        ("wordnet-mammals, undirected", mammals, False, 5, 3),
        ("wn18rr hypernyms", hypernyms(), True, 10, 1),
        ("cora", data.edge_file("cora"), False, 10, 1),
    ):
        options = {"directed": directed, "dim": dim, "repeats": repeats}
        results = [gravec.evaluate(path, m, "reconstruct", **options) for m in methods]
        row(title, dim, *(result.metrics["map"] for result in results))


def links():
    """What stands behind the rule by which ``auto`` takes the ball."""
    mammals, methods = data.edge_file("wordnet-mammals"), ("poincare", "link-blend")
    row = table("Graph", "dim", *methods, "Best baseline")
    for path, dim, repeats in (*((mammals, dim, 3) for dim in (5, 16, 32)), (hypernyms(), 16, 1)):
        options = {"directed": True, "dim": dim, "repeats": repeats, "queries": 500}
        results = [gravec.evaluate(path, method, **options) for method in methods]
        best = max(scores["mrr"] for scores in results[0].baselines.values())
        row(path.stem, dim, *(result.metrics["mrr"] for result in results), best)


def gensim():
    """From the file to the vectors, in 5 dimensions."""
    path = data.edge_file("wordnet-mammals")
    row = table("Library", "Settings", "Seconds", "MAP", "Mean rank")
    ours = {"method": "poincare", "dim": 5, "directed": True, "repeats": 3}
    for library, settings, result in (
        ("gensim", "50 epochs", GENSIM.run("poincare", path, warm=False, dim=5, epochs=50)),
        ("gravec", "50 epochs", GRAVEC.run("embed", path, epochs=50, **ours)),
        ("gravec", "default", GRAVEC.run("embed", path, **ours)),
    ):
        ball = gravec.Embedding(result.ids.tolist(), result.vectors, scorer="hyperbolic")
        scores = gravec.evaluate(path, ball, "reconstruct", directed=True, repeats=1).metrics
        row(library, settings, result.seconds, scores["map"], f"{scores['mean_rank']:.2f}")


def scale():
    row = table("Method", "Seconds", "Peak GB")
    for method in SHALLOW:
        result = GRAVEC.run("embed", hypernyms(), method=method, directed=True)
        row(method, f"{result.seconds:.1f}", result.gigabytes)


def hgcn():
    """With 85% of the edges for training, as in its paper."""
    row = table("Method", "Link AUC", "Node accuracy")
    for method in ("hgcn", "gcn"):
        link = gravec.evaluate(data.folder("cora"), method, train_share=0.85, dim=16, hidden=16)
        node = gravec.evaluate(data.folder("cora"), method, "node", dim=16, hidden=16)
        row(method, link.metrics["auc"], node.metrics["accuracy"])


if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (reconstruct, links, gensim, scale, hgcn)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=suites)
    gravec.set_quiet()
    suites[parser.parse_args().suite]()
