"""Timed graphs: ``python -m benchmarks.temporal steps | future | stream | epoch | ...``."""

import argparse
import time
import warnings
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

import gravec
from benchmarks import data
from benchmarks.harness import table
from gravec.engines.walk import Walker
from gravec.recipes.walk.base import walk_starts
from gravec.tasks.scoring.metrics import separation
from gravec.tasks.scoring.splits import split_time

TRAINED = "ctdne", "dynnode2vec", "tnodeembed", "dyngem", "dyngraph2vec", "evolvegcn", "tgn"
GRAPHS = "collegemsg", "bitcoin-alpha"
BATCH, TOKENS = 200, 2**21


def read(name):
    """A graph with no times of its own gets random ones."""
    path = data.folder(name) / "edges.tsv.gz"
    graph = gravec.read(path, directed=name in GRAPHS, weight=False)
    if graph.times is not None:
        return graph
    times = np.random.default_rng(0).random(graph.n_edges)
    return graph.with_edges(replace(graph.edge_list(), times=times))


def seconds(job, *arguments, **options):
    start = time.perf_counter()
    job(*arguments, **options)
    return time.perf_counter() - start


def fastest(jobs, repeats):
    """The least seconds of each job. They take turns, since the machine's speed drifts."""
    return np.min([[seconds(job) for job in jobs] for _ in range(repeats)], axis=0)


def steps(arguments):
    """Millions of walk steps a second, over a whole fit (best of 5) and alone (best of 50)."""
    row = table("Graph", "Walks", "Mean length", "Fit", "Share", "Walks alone", "Share")
    models = {
        "`deepwalk`": gravec.DeepWalk(),
        "`ctdne`": gravec.CTDNE(),
        "`ctdne`, exponential steps": gravec.CTDNE(step_bias="exponential"),
    }
    for model in models.values():
        model.fit(gravec.datasets.messages(20, 100))
    for name in arguments.graphs or (*GRAPHS, "blogcatalog"):
        graph, static = read(name).undirected(), None
        plain, *timed = models.values()
        corpora = [plain._corpus(Walker(graph.adjacency), walk_starts(graph))]
        corpora += [model.corpus(graph) for model in timed]
        fits = fastest([partial(model.fit, graph) for model in models.values()], 5)
        samples = [partial(corpus.sample, 0, TOKENS // corpus.length) for corpus in corpora]
        runs = zip(models, corpora, samples, fits, fastest(samples, 50), strict=True)
        for title, corpus, sample, fit, walking in runs:
            count, tokens = len(walks := sample()[0]), np.count_nonzero(walks >= 0)
            # A walk's first node is no step.
            rates = (tokens - count) / np.array([fit * count / corpus.size, walking]) / 1e6
            static = rates if static is None else static
            cells = ((f"{r:.1f}", f"{r / s:.0%}") for r, s in zip(rates, static, strict=True))
            row(name, title, f"{tokens / count:.1f}", *chain(*cells))


def future(arguments):
    shown = "ap", "auc", "historical_ap", "mrr"
    for name in arguments.graphs or GRAPHS:
        row, graph = table(name, *shown), read(name)
        for method in arguments.methods or ("auto", *TRAINED, "deepwalk"):
            result = gravec.evaluate(graph, method, "future", repeats=arguments.repeats)
            row(f"`{method}`", *(result.runs.cell(metric) for metric in shown))
        for rule, means in result.baselines.items():
            row(rule, *(float(means[metric]) for metric in shown))


def stability(arguments):
    shown = "change_ratio", "change_range", "auc"
    row, graph = table("Method", *shown), read("collegemsg")
    for method in arguments.methods or ["prone", "deepwalk", "dynnode2vec", "dyngem"]:
        result = gravec.evaluate(graph, method, "stability", repeats=1)
        row(f"`{method}`", *(result.runs.cell(metric) for metric in shown))
    for rule, means in result.baselines.items():
        row(rule, *(float(means[metric]) for metric in shown))


def times(arguments):
    row = table("Method", *(names := arguments.graphs or ["collegemsg"]))
    for method in arguments.methods or ["recency-blend", *TRAINED, "weg2vec"]:
        gravec.embed(
            gravec.datasets.messages(20, 100), method, **gravec.registry.find(method).test_settings
        )
        row(f"`{method}`", *(f"{seconds(gravec.embed, read(n), method):.2f} s" for n in names))


def stream(arguments):
    """Train on 70%. Each later batch is scored and then revealed, and the last 15% count."""
    from benchmarks.runners.pyg_tgn import PygTGN

    graph, sizes = read("collegemsg"), (BATCH, 20)
    past, events = split_time(graph, 0.7).train, graph.edge_list()
    first, count = past.n_edges, len(events)
    negatives = np.random.default_rng(0).choice(np.unique(events.targets), count)
    tested = np.arange(int(0.85 * count), count)
    row = table("Method", *(f"AP, revealed {size} at a time" for size in sizes))

    def precision(replay, size):
        """The mean over each 200 events, as published."""
        scores = np.zeros((2, count))
        for start, score in zip(range(first, count, size), replay(size), strict=False):
            part = slice(start, start + size)
            if part.stop > tested[0]:
                scores[:, part] = [
                    score(events.sources[part], t[part]) for t in (events.targets, negatives)
                ]
        parts = np.split(tested, range(BATCH, len(tested), BATCH))
        return float(np.mean([separation(*scores[:, part])["ap"] for part in parts]))

    def report(title, replay):
        row(title, *(precision(replay, size) for size in sizes))

    def remembered(size):
        known = past.adjacency.toarray()
        for start in range(first, count, size):
            yield lambda sources, targets: known[sources, targets]
            known[events.sources[start : start + size], events.targets[start : start + size]] = 1

    report("past edges (EdgeBank)", remembered)
    peer = PygTGN(graph, BATCH)
    for _ in range(arguments.epochs):
        peer.epoch(first)
    report(f"PyG's TGN, {arguments.epochs} epochs", partial(peer.replay, first))
    model = gravec.TGN().fit(past)
    title = f"`tgn`, {len(model.embedding_.info['loss'])} epochs"
    report(title, lambda size: (found.geometry.pairs for _, found in model.replay(graph, size)))


def epoch(arguments):
    """Seconds for one pass over collegemsg, with 128 columns, 10 neighbours and batches of 200."""
    from benchmarks.runners.pyg_tgn import PygTGN

    graph = read("collegemsg")
    peer = PygTGN(graph, BATCH)
    peer.epoch(2000)
    gravec.embed(graph.keep_edges(slice(2000)), "tgn", epochs=1)
    theirs, ours = seconds(peer.epoch, graph.n_edges), seconds(gravec.embed, graph, "tgn", epochs=1)
    table("PyG", "gravec", "Ratio")(f"{theirs:.2f} s", f"{ours:.2f} s", f"{theirs / ours:.1f}x")


if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (steps, future, stability, times, stream, epoch)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("graphs", nargs="*")
    parser.add_argument("--methods", nargs="+")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=10, help="for the peer")
    parsed = parser.parse_args()
    gravec.set_quiet()
    warnings.simplefilter("ignore", gravec.GravecWarning)
    suites[parsed.suite](parsed)
