"""Whole graphs: ``python -m benchmarks.whole SUITE [METHOD...]``."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import gravec
from benchmarks import data
from benchmarks.harness import GRAVEC, THREADS, table
from benchmarks.peers import GRAKEL, KARATECLUB
from gravec.api.resolve import estimator_for
from gravec.graph import Categories
from gravec.kernels import pool
from gravec.tasks.whole.task import CrossValidation, Graphs

SETS = ("MUTAG", "PROTEINS", "IMDB-BINARY")
NETWORKS = ("gin", "diffpool", "sagpool", "patchy-san", "graphormer")


def contests(name, methods):
    """Our method and its settings, the peer and its own, and the factor aimed at."""
    labelled = name != "IMDB-BINARY"
    subtrees = {"model": "WeisfeilerLehman", "n_iter": 5, "form": "dictionary"}
    paths = {"model": "ShortestPath", "form": "adjacency"}
    words = {"model": "Graph2Vec", "attributed": labelled, "workers": 2}
    every = [
        ("wl-subtree", {"verb": "kernel"}, GRAKEL, subtrees, 10),
        ("shortest-path-kernel", {"verb": "kernel"}, GRAKEL, paths, 30),
        (
            "graph2vec",
            {"verb": "embed", "label_by": "label" if labelled else "degree"},
            KARATECLUB,
            words,
            10,
        ),
        ("netlsd", {"verb": "embed", "dim": 250}, KARATECLUB, {"model": "NetLSD"}, 10),
        ("feather", {"verb": "embed", "dim": 500}, KARATECLUB, {"model": "FeatherGraph"}, 10),
    ]
    return [contest for contest in every if contest[0] in methods or not methods]


def peer_file(name, method):
    return data.CACHE / f"{name}-{method}-peer.npy"


def speed(arguments):
    """Times beside the peers, whose results are kept for ``peers``."""
    row = table("Method", "Data", "Peer", "Peer's time", "gravec", "Factor", "Target")
    for name in SETS[1:]:
        for method, ours, peer, theirs, target in contests(name, arguments.methods):
            other = peer.run("collection", data.folder(name), warm=False, **theirs)
            own = GRAVEC.run(
                "collection", data.folder(name), warm=False, repeats=5, method=method, **ours
            )
            np.save(peer_file(name, method), other.vectors)
            times = f"{other.seconds:.2f} s", f"{own.seconds:.3f} s"
            row(
                method, name, peer.name, *times, f"{other.seconds / own.seconds:.0f}x", f"{target}x"
            )


def peers(arguments):
    """The accuracy of our result and of the peer's, on the same folds and with one learner."""
    row = table("Method", "Data", "Peer", "gravec", "Difference", "Matrices equal")
    for name in SETS:
        graphs = gravec.read_collection(data.folder(name))
        folds = CrossValidation(graphs, Graphs(), 1).trials
        for method, ours, peer, theirs, _ in contests(name, arguments.methods):
            if not (path := peer_file(name, method)).exists():
                np.save(
                    path, peer.run("collection", data.folder(name), warm=False, **theirs).vectors
                )
            verb, scores = ours.pop("verb"), []
            results = np.load(path), np.asarray(getattr(gravec, verb)(graphs, method, **ours))
            equal = np.array_equal(*results)
            for result in results[equal:]:
                arrays = {"kernel": result.astype(float)} if verb == "kernel" else {}
                found = gravec.Embedding(graphs.ids, result, arrays=arrays)
                scores.append([fold.score(found).metrics["accuracy"] for fold in folds])
            gaps = np.subtract(scores[-1], scores[0])
            gap = f"{gaps.mean():+.3f} ± {gaps.std(ddof=1) / gaps.size**0.5:.3f}"
            row(method, name, np.mean(scores[0]), np.mean(scores[-1]), gap, equal if arrays else "")


@pool.threads(1)
def scores(studies, subjects, metric):
    """A network's result depends on the number of threads, so that is fixed."""
    row = table("Method", *studies)
    for name, subject in subjects.items():
        results = [study.run(subject) for study in studies.values()]
        row(name, *(result.runs.cell(metric) for result in results))
    for baseline in results[0].baselines:
        row(f"({baseline})", *(r.baselines.get(baseline, {}).get(metric, "") for r in results))


def named(methods):
    return {method: estimator_for(method) for method in methods}


def label_free():
    return [m.name for m in gravec.methods() if m.rows == "graphs" and not m.needs]


def quality(arguments):
    sets = {name: gravec.read_collection(data.folder(name)) for name in SETS}
    studies = {
        name: CrossValidation(graphs, Graphs(folds=arguments.folds), 1)
        for name, graphs in sets.items()
    }
    scores(studies, named(arguments.methods or label_free()), "accuracy")


def molecules(arguments):
    """The potency of 1,017 compounds in one ChEMBL assay, from the samples that RDKit installs."""
    import rdkit
    from rdkit.Chem import MolFromSmiles, rdFingerprintGenerator

    stem = Path(rdkit.__file__).parent / "Contrib" / "FreeWilson" / "data" / "CHEMBL2321810"
    graphs = gravec.read_collection(f"{stem}.smi", labels=f"{stem}_act.csv")
    study = CrossValidation(graphs, Graphs(folds=arguments.folds), 1)
    usual = "graph-blend", "wl-subtree", "wasserstein-wl", "graph2vec", "gin"
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2).GetCountFingerprintAsNumPy
    counts = np.array([morgan(MolFromSmiles(text)) for text in graphs.attributes["smiles"]])
    subjects = named(arguments.methods or usual)
    subjects["(Morgan counts)"] = gravec.Embedding(graphs.ids, counts)
    scores({stem.name: study}, subjects, "r2")


def networks(arguments):
    """An epoch of the same GIN here and in PyG: the time of 8 epochs less that of 2, over 6."""
    import torch

    from benchmarks.runners import pyg_graphs

    torch.set_num_threads(THREADS)
    row = table("Data", "PyG", "gravec", "Factor")
    for name in SETS[1:]:
        graphs = gravec.read_collection(data.folder(name))
        fits = (
            partial(pyg_graphs.fit, pyg_graphs.as_data(graphs)),
            partial(gravec.embed, graphs, "gin"),
        )
        times = [[seconds(fit, epochs=n) for n in (1, 2, 8)] for fit in fits]
        theirs, ours = (1000 * (long - short) / 6 for _, short, long in times)
        row(name, f"{theirs:.0f} ms", f"{ours:.0f} ms", f"{theirs / ours:.1f}x")


def fits(arguments):
    """Each method with its defaults on PROTEINS, and whole commands."""
    folder, row = data.folder("PROTEINS"), table("Job", "Time")
    graphs = gravec.read_collection(folder)
    for method in arguments.methods or [*label_free(), *NETWORKS]:
        gravec.embed(graphs[::40], method, **{"epochs": 1} if method in NETWORKS else {})
        row(method, f"{seconds(gravec.embed, graphs, method):.2f} s")
    with tempfile.TemporaryDirectory() as scratch:
        for verb, *rest in (["kernel", "-o", "k.npy"], ["embed", "-o", "v.parquet"], ["evaluate"]):
            line = [sys.executable, "-m", "gravec", verb, folder, *rest]
            taken = seconds(subprocess.run, line, cwd=scratch, check=True, capture_output=True)
            row(f"gravec {verb}", f"{taken:.1f} s")


def seconds(job, *args, **keywords):
    start = time.perf_counter()
    job(*args, **keywords)
    return time.perf_counter() - start


def random_molecules(count, size=25):
    """Chains with branches and two rings each, of five labels with the shares of real atoms."""
    rng, n = np.random.default_rng(0), count * size
    place, node = np.arange(n) % size, np.arange(n)
    parents = node - np.minimum(rng.geometric(0.7, n), place)
    closing = node[np.isin(place, (size // 2, size - 1))]
    ends = np.append(node[place > 0], closing), np.append(parents[place > 0], closing - 5)
    atoms = Categories(np.array([*"CONSF"]), rng.choice(5, n, p=(0.72, 0.13, 0.11, 0.02, 0.02)))
    packed = replace(gravec.Graph.from_rows(*ends, ids=node), types=atoms)
    return gravec.Collection(
        ids=np.arange(count), packed=packed, offsets=size * np.arange(count + 1)
    )


def scale(arguments):
    graphs, row = random_molecules(100_000), table("Job", "Time", "Peak memory so far")
    jobs = {"wl-subtree, exact counts": gravec.WLSubtree().counts}
    for method in ("wl-subtree", "netlsd", "feather", "graph-blend"):
        jobs[f"{method}, vectors"] = estimator_for(method).fit
    for title, job in jobs.items():
        job(graphs[:500])
        taken = seconds(job, graphs)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        row(title, f"{taken:.1f} s", f"{peak:.1f} GB")


if __name__ == "__main__":
    suites = {s.__name__: s for s in (speed, peers, quality, molecules, networks, fits, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("methods", nargs="*")
    parser.add_argument("--folds", type=int, default=10)
    given = parser.parse_intermixed_args()
    gravec.set_quiet()
    warnings.simplefilter("ignore", gravec.GravecWarning)
    suites[given.suite](given)
