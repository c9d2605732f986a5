"""Neighbours and predictions: ``python -m benchmarks.using similar | string | links | times``.

similar: on a million vectors, recall@10 must reach 0.95 in under 2 ms a query.
string: on string-ecoli at score 700 and above, the default top 20 must hold as many hidden edges
as resource allocation's, and two seeds must agree on most of it.
links: the same comparison on other graphs, with the printed precision beside the real one.
"""

import sys
import time

import numpy as np

import gravec
from benchmarks import data
from benchmarks.harness import THREADS, table
from gravec.kernels import pool

QUERIES = 1000
LINK_GRAPHS = {
    "cora": {},
    "ppi": {},
    "blogcatalog": {},
    "ctd-dda": {"bipartite": True},
    "github": {},
    "com-dblp": {},
}


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def read(name, **options):
    return gravec.read(data.folder(name) / "edges.tsv.gz", **options)


def planted():
    """A million nodes in communities of 50 to 5,000, with 15% of the edges at random."""
    rng = np.random.default_rng(0)
    sizes = np.minimum(50 / rng.random(6000) ** 0.9, 5000).astype(int)
    sizes = sizes[: np.searchsorted(sizes.cumsum(), 10**6) + 1]
    n, block = sizes.sum(), np.repeat(np.arange(len(sizes)), sizes)
    u = rng.integers(n, size=5 * n)
    inside = rng.random(5 * n) < 0.85
    near = (sizes.cumsum() - sizes)[block[u]] + rng.integers(sizes[block[u]])
    v = np.where(inside, near, rng.integers(n, size=5 * n))
    return gravec.Graph.from_rows(u, v, ids=np.arange(n))


def vectors_of(name):
    """ProNE vectors, made once."""
    if not (path := data.CACHE / f"{name}-prone.npy").exists():
        data.CACHE.mkdir(exist_ok=True)
        np.save(path, gravec.embed(planted() if name == "planted" else read(name), "prone").vectors)
    return np.load(path)


def similar(*names):
    titles = "Exact ms", "Exact ms, batch", "Build s", "Index ms", "Index ms, batch", "Recall@10"
    row = table("Vectors", "Rows", *titles)
    for name in names or ("planted", "com-dblp"):
        vectors = vectors_of(name)
        ask = gravec.Embedding(np.arange(len(vectors)), vectors).similar
        queries = np.random.default_rng(1).choice(len(vectors), QUERIES).tolist()
        ask(0)
        single = np.median([timed(ask, node, exact=True)[1] for node in queries[:10]])
        true, batch = timed(ask, queries, exact=True)
        build = timed(ask, 0, exact=False)[1]
        found, seconds = zip(*(timed(ask, node) for node in queries), strict=True)
        # By score, so that it does not matter which of two equal vectors is found.
        hits = [[s >= t[-1][1] for _, s in f] for f, t in zip(found, true, strict=True)]
        times = 1e3 * single, 1e3 * batch / QUERIES, build, 1e3 * np.mean(seconds)
        together = 1e3 * timed(ask, queries)[1] / QUERIES
        row(name, f"{len(vectors):,}", *times, together, np.mean(hits))


def compare_lists(row, title, graph, k, split=0):
    """Hide a tenth of the edges, and count them in lists made from the rest."""
    train = gravec.training_graph(graph, seed=split)
    found = gravec.predict(train, k=k)
    rivals = [
        gravec.predict(train, name, k=k) for name in ("resource-allocation", "three-step-paths")
    ]
    lists = [{(r["source"], r["target"]) for r in each} for each in (found, *rivals)]
    hits = [sum(graph.adjacency[*graph.rows(pair)] != 0 for pair in each) for each in lists]
    again = {(r["source"], r["target"]) for r in gravec.predict(train, k=k, seed=1)}
    promised = f"{found.validation['precision'] * k:.0f}"
    row(title, found.method, promised, *hits, len(lists[0] & again))


TITLES = "Ranker", "Promised", "Found", "Resource allocation", "Three-step paths", "Shared"


def string():
    graph, row = read("string-ecoli", where="weight >= 700"), table("Split", *TITLES)
    for split in range(5):
        compare_lists(row, split, graph, 20, split)


def links(*names):
    row = table("Graph", *TITLES)
    for name in names or LINK_GRAPHS:
        compare_lists(row, name, read(name, **LINK_GRAPHS[name]), 100)


def times(*names):
    row = table("Graph", "Edges", "Top 20, s", "Top 10 for one node, s")
    for name in names or LINK_GRAPHS:
        graph = read(name, **LINK_GRAPHS[name])
        runs = (timed(gravec.predict, graph, for_nodes=nodes)[1] for nodes in (None, graph.ids[0]))
        row(name, f"{graph.n_edges:,}", *(f"{seconds:.1f}" for seconds in runs))


if __name__ == "__main__":
    gravec.set_quiet()
    with pool.threads(THREADS):
        gravec.predict(gravec.datasets.block_model())
        suites = {suite.__name__: suite for suite in (similar, string, links, times)}
        suites[sys.argv[1]](*sys.argv[2:])
