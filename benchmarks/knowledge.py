"""Knowledge graphs: ``python -m benchmarks.knowledge peers|quality [GRAPH...] [-m METHOD...]``."""

import argparse
import json
import tempfile
import time

import numpy as np

import gravec
from benchmarks import data
from benchmarks.harness import GRAVEC, Tool, table
from gravec.embedding.formulas import FORMULAS
from gravec.embedding.relational import Relational
from gravec.engines.triple.ranking import Known, filtered_ranks
from gravec.engines.triple.triples import Triples

PYKEEN = Tool("pykeen", ("torch==2.13.0", "pykeen==1.11.1"))
SIZE = {"dim": 128, "negatives": 32, "batch_size": 1024, "epochs": 5}
# Of Adam: PyKEEN's best on wn18rr, of those tried for five epochs.
PYKEEN_RATES = {"transe": 0.01, "complex": 0.01, "rotate": 0.03}
# PyKEEN's TransE has the norm 1.
VARIANTS = {"transe": {"transe, norm=1": {"norm": 1}, "transe": {}}}
TIMED = 100


def numbered(name):
    """A file of triples as numbers, less the entities that are not in training, as PyKEEN needs."""
    graph = gravec.read(data.folder(name))
    triples, split = Triples.of(graph.edges, directed=True), graph.edges.split
    train = triples[split["train"]]
    number = np.cumsum(train.degrees(graph.n_nodes) > 0) - 1
    rows = np.column_stack([number[triples.heads], triples.relations, number[triples.tails]])
    seen = train.covers(triples, graph.n_nodes)
    test = np.random.default_rng(0).permutation(rows[seen & split["test"]])
    path = data.CACHE / f"{name}-triples.npz"
    learned = rows[seen & split["train"]]
    np.savez(path, train=learned, test=test, timed=test[:TIMED], every=rows[seen])
    return path


def from_pykeen(method, path):
    """PyKEEN's tables under gravec's formula. A head is found by undoing the relation."""
    entities, relations = np.load(path).values()
    if method == "rotate":
        relations = np.angle(relations)
    inverses = relations.conj() if method == "complex" else -relations
    entities, both = (x.view(np.float32) for x in (entities, np.vstack([relations, inverses])))
    formula = FORMULAS[method](entities.shape[1], {"norm": 1 if method == "transe" else 2})
    return Relational(formula, entities, both, np.arange(len(relations)))


def mrr(geometry, path, part):
    asked, every = (
        Triples(*rows.T, np.ones(len(rows)), len(geometry.names))
        for rows in map(np.load(path).get, (part, "every"))
    )
    known = Known([every], len(geometry.entities))
    return np.mean(1 / filtered_ranks(geometry.answers, asked.both_ways(), known, []))


def peers(arguments):
    """Both tools' vectors are ranked here, since PyKEEN would take minutes over all triples."""
    titles = [f"{who} {what}" for what in ("s/epoch", "ranking s") for who in ("PyKEEN", "gravec")]
    row = table("Method", *titles[:2], "Ratio", *titles[2:], "Ratio", "Their MRR", "Our MRR")
    for path in map(numbered, arguments.graphs or ["wn18rr"]):
        for method in arguments.methods or PYKEEN_RATES:
            with tempfile.TemporaryDirectory() as folder:
                _beside_pykeen(method, path, folder, row)


def _beside_pykeen(method, path, folder, row):
    job, file = {"warm": False, "method": method, **SIZE}, f"{folder}/theirs.npz"
    rate = PYKEEN_RATES[method]
    *seconds, reported = PYKEEN.run("triples", path, learning_rate=rate, output=file, **job).count
    theirs = from_pykeen(method, file)
    if abs((found := mrr(theirs, path, "timed")) - reported) > 1e-3:
        raise SystemExit(f"PyKEEN gives its vectors an MRR of {reported}, and gravec {found}.")
    their_mrr, file = mrr(theirs, path, "test"), f"{folder}/ours.parquet"
    for name, settings in VARIANTS.get(method, {method: {}}).items():
        ours = GRAVEC.run("triples", path, output=file, **job, **settings).count
        times = [(a, b, f"{a / b:.0f}x") for a, b in zip(seconds, ours, strict=True)]
        row(name, *times[0], *times[1], their_mrr, mrr(gravec.load(file).geometry, path, "test"))


def quality(arguments):
    """The test figures of each graph's own split."""
    settings = json.loads(arguments.settings)
    row = table("Graph", "Method", "MRR", "Hits@1", "Hits@10", "Rules' MRR", "CPU s")
    for name in arguments.graphs or ["umls", "wn18rr", "fb15k-237"]:
        graph = gravec.read(data.folder(name))
        for method in arguments.methods or ["auto"]:
            start = time.process_time()
            result = gravec.evaluate(graph, method, "triple", repeats=1, n_jobs=1, **settings)
            figures = (result.metrics[metric] for metric in ("mrr", "hits@1", "hits@10"))
            seconds = f"{time.process_time() - start:.0f}"
            row(name, method, *figures, result.baselines["one-step rules"]["mrr"], seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["peers", "quality"])
    parser.add_argument("graphs", nargs="*")
    parser.add_argument("-m", "--methods", nargs="+")
    parser.add_argument("--settings", default="{}", help="The methods' parameters, as JSON.")
    arguments = parser.parse_args()
    gravec.set_quiet()
    globals()[arguments.suite](arguments)
