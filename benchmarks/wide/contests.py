"""The jobs that have a peer, with the settings at which both do the same work."""

import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import chain

import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
from scipy import sparse

import gravec
from benchmarks import factor, knowledge, peers, roles, walk, whole
from benchmarks.harness import CappedError, Tool
from benchmarks.runners.run_pandas import to_matrix
from benchmarks.wide import clock, sources
from benchmarks.wide.inputs import CLASSES

EPOCHS = 10
_CLASSIFIERS = "gcn chebnet sgc appnp gcnii graphsage gat gatv2 supergat gin deepergcn ggnn unimp"


@dataclass(frozen=True)
class Here:
    """A peer that runs in this process."""

    call: Callable

    def time(self, cap):
        return clock.call(self.call, cap, shorten=False)

    def warm_up(self):
        self.time(1)


@dataclass(frozen=True)
class Apart:
    """A peer with a runner. Its imports are not timed."""

    tool: Tool
    job: str
    path: object
    settings: dict

    def time(self, cap):
        try:
            found = self.tool.run(self.job, self.path, threads=1, cap=cap, **self.settings)
        except CappedError:
            return {"seconds": cap, "capped": True, "scaled": False}
        return {"seconds": float(found.cpu_seconds), "capped": False, "scaled": False}

    def warm_up(self):
        """The runner does that, if the peer compiles."""


@dataclass(frozen=True)
class Contest:
    """Each of ``peers`` makes a peer of the input and of the first argument of the job's call.

    ``ours`` takes the place of that call, and gets the same argument. ``traits`` and ``scale``
    change the job's input.
    """

    peers: dict[str, Callable]
    ours: Callable | None = None
    traits: tuple[str, ...] = ()
    scale: float = 1

    def prepare(self, job, given):
        call, _ = job.prepare(given)
        first = call.args[0] if isinstance(call, partial) else given.data
        ours = partial(self.ours, first) if self.ours else call
        return ours, {name: make(given, first) for name, make in self.peers.items()}


def _embed(method, **settings):
    return partial(gravec.embed, method=method, **settings)


def _rows(given, name, *columns):
    pd.DataFrame(dict(enumerate(columns))).to_csv(
        path := given.folder / name, sep="\t", header=False, index=False
    )
    return path


def _edge_file(given):
    return _rows(given, "edges.tsv", given.table.source, given.table.target)


def _tu_folder(given):
    with zipfile.ZipFile(sources.COLLECTIONS["tu"](given)) as archive:
        archive.extractall(folder := given.folder / "G")
    return folder


def _triple_file(given):
    edges = given.graph.edge_list()
    triples = np.column_stack([edges.sources, edges.relations.codes, edges.targets])
    np.save(path := given.folder / "triples.npy", triples.astype(np.int64))
    return path


def _apart(tool, job, file=_edge_file, **settings):
    settings["warm"] = tool is peers.NODEVECTORS
    return {tool.name: lambda given, _: Apart(tool, job, file(given), settings)}


def _karateclub(model, **settings):
    return _apart(peers.KARATECLUB, "fit", model=model, **settings)


def _tadw(given, _):
    linked = np.flatnonzero(np.diff(given.graph.adjacency.indptr))
    table = given.graph.features[linked]
    rows, columns = table.nonzero()
    file = _rows(given, "features.tsv", given.graph.ids[linked][rows], columns, table[table != 0])
    settings = factor.JOBS["tadw"].theirs | {"features": str(file), "warm": False}
    return Apart(peers.KARATECLUB, "fit", _edge_file(given), settings)


def _on_nodes():
    def node2vec(tool, p=1, q=1, **more):
        return _apart(tool, "node2vec", p=p, q=q, **walk.TRAINING, **more)

    for name in "deepwalk", "node2vec":  # GRAPE is six times as fast as PecanPy.
        yield name, Contest(node2vec(peers.GRAPE))
    yield "node2vec:biased", Contest(node2vec(peers.GRAPE, 0.25, 4))
    plus = _embed("node2vec-plus", p=0.25, q=4)
    yield "node2vec-plus", Contest(node2vec(peers.PECANPY, 0.25, 4, extend=True), plus)
    for name in ["prone", "laplacian-eigenmaps", "cleora", "fastrp", "netmf", "grarep", "hope"]:
        job = factor.JOBS[name]
        yield name, Contest(_apart(job.peer, "fit", **job.theirs), _embed(**job.ours))
    yield "tadw", Contest({"karateclub": _tadw}, scale=0.25)
    yield "walklets", Contest(_karateclub("Walklets", workers=1))
    yield "randne", Contest(_karateclub("RandNE", alphas=[1e-5, 1e-3, 0.1, 1]))
    yield "glee", Contest(_karateclub("GLEE"))
    yield "sociodim", Contest(_karateclub("SocioDim"), scale=0.25)  # Theirs is dense.
    yield "m-nmf", Contest(_karateclub("MNMF", iterations=50))
    for name, settings in roles.PEER_SETTINGS.items():
        yield name, Contest(_karateclub(**settings))
    short = _embed("poincare", epochs=50)
    theirs = _apart(peers.GENSIM, "poincare", dim=10, epochs=50)
    yield "poincare", Contest(theirs, short)


def _on_triples():
    size = knowledge.SIZE | {"epochs": 2}
    for name in (
        "transe",
        "distmult",
        "complex",
        "rotate",
        "hole",
        "rescal",
        "kg2e",
        "conve",
        "r-gcn",
    ):
        theirs = _apart(knowledge.PYKEEN, "train", _triple_file, method=name, **size)
        yield name, Contest(theirs, _embed(name, **size))


def _on_collections():
    def contest(name, ours, tool, theirs):
        call = partial(getattr(gravec, ours.pop("verb")), method=name, **ours)
        return name, Contest(_apart(tool, "collection", _tu_folder, **theirs), call)

    for name, *sides, _ in whole.contests("labelled", ()):
        yield contest(name, *sides)
    kernel, matrices = {"verb": "kernel"}, {"form": "adjacency"}
    sampled = {"model": "GraphletSampling", "k": 5, "sampling": {"n_samples": 2000}, **matrices}
    yield contest("graphlet-kernel", kernel | {"samples": 2000}, whole.GRAKEL, sampled)
    walks = {"model": "RandomWalkLabeled", **matrices}
    yield contest("random-walk-kernel", dict(kernel), whole.GRAKEL, walks)


def _lda(given, graph):
    model = import_module("sklearn.discriminant_analysis").LinearDiscriminantAnalysis()
    rows, classes = graph.labels.matrix.nonzero()
    return Here(lambda: model.fit(graph.features[rows], classes).transform(graph.features))


def _on_features():
    """All points are landmarks, as they are in scikit-learn."""

    def contest(name, home, ours=(), scale=0.4, **theirs):
        module, _, kind = home.rpartition(".")

        def peer(given, graph):
            model = getattr(import_module(module), kind)(**theirs)
            return Here(partial(model.fit_transform, graph.features))

        library = "umap-learn" if name == "umap" else "scikit-learn"
        return name, Contest({library: peer}, _embed(name, **dict(ours)), ("features",), scale)

    wide, exact = {"n_components": 128}, {"landmarks": 10**6}
    near = wide | {"n_neighbors": 10}
    yield contest("pca", "sklearn.decomposition.PCA", scale=4, **wide)
    yield "lda", Contest({"scikit-learn": _lda}, traits=("features",), scale=4)
    yield contest("ica", "sklearn.decomposition.FastICA", **wide)
    yield contest("sparse-pca", "sklearn.decomposition.SparsePCA", scale=1, max_iter=30, **wide)
    yield contest("kernel-pca", "sklearn.decomposition.KernelPCA", exact, kernel="rbf", **wide)
    # On Euclidean distances it is PCA, which is a hundred times as fast as their ClassicalMDS.
    yield contest("mds", "sklearn.decomposition.PCA", exact, scale=4, **wide)
    yield contest("isomap", "sklearn.manifold.Isomap", exact, **near)
    yield contest("lle", "sklearn.manifold.LocallyLinearEmbedding", **near)
    yield contest("t-sne", "sklearn.manifold.TSNE", scale=1)
    yield contest("umap", "umap.UMAP", scale=1)


def _networks():
    def peer(name):
        def make(given, graph):
            return Here(import_module("benchmarks.wide.networks").prepare(name, graph, EPOCHS))

        return {"PyG": make}

    for name in _CLASSIFIERS.split():
        ours = _embed(name, dim=CLASSES, epochs=EPOCHS, objective="labels")
        yield name, Contest(peer(name), ours, ("labels",))
    for name in "gae", "vgae", "dgi":
        yield name, Contest(peer(name), _embed(name, epochs=EPOCHS), ("features",))
    for name in "lightgcn", "signed-gcn":
        yield name, Contest(peer(name), _embed(name, epochs=EPOCHS))
    yield "tgn", Contest(peer("tgn"), _embed("tgn", epochs=1))


def _simple(**functions):
    def peer(function):
        return lambda given, first: Here(partial(function, first))

    return Contest({name: peer(function) for name, function in functions.items()})


def _igraph(kind):
    def read(path):
        return import_module("igraph").read(str(path), kind).get_adjacency_sparse()

    return read


def _readers():
    """A peer ends at a sparse matrix. It neither checks nor sorts the ids."""
    frames = {
        **dict.fromkeys(["csv", "quoted-csv", "csv.xz"], pd.read_csv),
        "utf-16": partial(pd.read_csv, encoding="utf-16"),
        "tsv.gz": partial(pd.read_csv, sep="\t"),
        "spaces": partial(pd.read_csv, sep=r"\s+", header=None),
        "dates": partial(pd.read_csv, parse_dates=["date"], date_format="%m/%d/%Y %I:%M %p"),
        "where": lambda path: pd.read_csv(path).query("source != 'n1'"),
        "parquet": pd.read_parquet,
        "feather": pd.read_feather,
        "xlsx": partial(pd.read_excel, engine="calamine"),
        "npy": lambda path: pd.DataFrame(np.load(path)),
        **dict.fromkeys(["pandas", "pandas-objects", "array", "pairs"], pd.DataFrame),
    }
    for name, read in frames.items():
        yield name, _simple(pandas=lambda source, read=read: to_matrix(read(source)))
    yield "mtx", _simple(SciPy=lambda path: scipy.io.mmread(path).tocsr())
    yield "mat", _simple(SciPy=lambda path: scipy.io.loadmat(path)["A"].tocsr())
    yield "npz", _simple(SciPy=sparse.load_npz)
    graphs = {
        **{kind: getattr(nx, f"read_{kind}") for kind in ["graphml", "gexf", "gml", "pajek"]},
        "edgelist": nx.read_edgelist,
        "adjlist": nx.read_adjlist,
        "json": lambda path: nx.node_link_graph(json.loads(path.read_text()), edges="links"),
        "networkx": lambda graph: graph,
        "dict": nx.Graph,
    }
    for name, read in graphs.items():
        quick = {"igraph": _igraph(name)} if name in ("graphml", "gml", "pajek") else {}
        slow = {"NetworkX": lambda source, read=read: nx.to_scipy_sparse_array(read(source))}
        yield name, _simple(**slow, **quick)
    yield "igraph", _simple(igraph=lambda graph: graph.get_adjacency_sparse())
    blocks = lambda graphs: sparse.block_diag([*map(nx.to_scipy_sparse_array, graphs)])  # noqa: E731
    yield "graph-list", _simple(NetworkX=blocks)


def _others():
    def writer(name):
        def make(given, path):
            table = pd.DataFrame(given.vectors.vectors, given.vectors.ids).rename(columns=str)
            return Here(partial(getattr(table, name), path))

        return Contest({"pandas": make})

    def neighbours(given, _):
        faiss, rows = import_module("faiss"), given.vectors.vectors.copy()
        faiss.normalize_L2(rows)
        return Here(partial(faiss.knn, rows, rows, 11, faiss.METRIC_INNER_PRODUCT))

    yield "walks", Contest(_apart(peers.GRAPE, "walks", p=1, q=1, **walk.WALKS))
    yield "save.parquet", writer("to_parquet")
    yield "save.csv", writer("to_csv")
    yield "load.parquet", _simple(pandas=pd.read_parquet)
    yield "load.csv", _simple(pandas=lambda path: pd.read_csv(path, index_col=0, engine="pyarrow"))
    yield "similar:all", Contest({"Faiss": neighbours})


# A method and a file format are both called feather.
_OF_METHODS = dict(
    chain(_on_nodes(), _on_triples(), _on_collections(), _on_features(), _networks())
)
_OF_OTHERS = dict(chain(_readers(), _others()))


def contest_of(job):
    return (_OF_METHODS if job.group == "methods" else _OF_OTHERS).get(job.name)
