"""Message-passing networks: ``python -m benchmarks.neural [PART]...``."""

import argparse
import time
import warnings
from dataclasses import replace

import numpy as np

import gravec
from benchmarks import data
from benchmarks.harness import GRAVEC, THREADS, table

# The figure of each paper or, where that was not checked, DGL's or CogDL's run: cora, citeseer.
PUBLISHED = {
    "gcn": (0.815, 0.703),
    "gat": (0.821, 0.710),
    "sgc": (0.810, 0.719),
    "appnp": (0.837, 0.715),
    "gcnii": (0.851, 0.713),
    "gatv2": (0.821, 0.700),
    "chebnet": (0.790, 0.698),
    "graphsage": (0.801, 0.662),
    "dgi": (0.823, 0.718),
}
EPOCHS = {"cora": 200, "coauthor-cs": 40}


def graph(name):
    """With its own split, or else 20 training labels a class, 500 to validate and the rest."""
    found = gravec.read(data.folder(name))
    if found.split:
        return found
    order = np.random.default_rng(0).permutation(found.n_nodes)
    classes = found.labels.matrix.indices[order]
    rank = np.empty(len(order), int)
    for label in np.unique(classes):
        rank[order[classes == label]] = np.arange((classes == label).sum())
    valid = np.isin(np.arange(len(order)), order[rank[order] >= 20][:500])
    return replace(found, split={"train": rank < 20, "valid": valid, "test": (rank >= 20) & ~valid})


def accuracy(network, method, repeats=1, **settings):
    result = gravec.evaluate(network, method, "node", repeats=repeats, **settings)
    return result.metrics["accuracy"]


def published(methods, repeats=5, **settings):
    row = table("Method", "cora", "Published", "citeseer", "Published")
    graphs = [graph("cora"), graph("citeseer")]
    for method in methods or [name for name in PUBLISHED if name != "dgi"]:
        ours = (accuracy(each, method, repeats, **settings) for each in graphs)
        row(method, *(cell for pair in zip(ours, PUBLISHED[method], strict=True) for cell in pair))


def presets(methods):
    published(methods or ("gcn", "gat", "gcnii", "dgi"), 1, preset="paper")


def every(methods):
    row = table("Method", "With labels", "Without")
    cora = graph("cora")
    for method in methods or [m.name for m in gravec.methods() if m.family == "neural"]:
        plain = gravec.registry.find(method).load()().for_task("link")
        row(method, accuracy(cora, method), accuracy(cora, plain))


def pyg_run(method, network, epochs, seed=0):
    """The model and loop of PyG's examples at our widths: seconds and the test accuracy."""
    import torch
    from torch.nn import functional
    from torch_geometric import nn, transforms

    torch.manual_seed(seed)
    torch.set_num_threads(min(THREADS, torch.get_num_threads()))
    found = transforms.NormalizeFeatures()(network.to_pyg())
    x, edges, y = found.x, found.edge_index, torch.tensor(network.labels.matrix.indices).long()
    masks = {name: torch.tensor(mask) for name, mask in network.split.items()}
    inputs, classes = x.shape[1], int(y.max()) + 1
    first, second, activation, rates, learning_rate = {
        "gcn": lambda: (
            nn.GCNConv(inputs, 64, cached=True),
            nn.GCNConv(64, classes, cached=True),
            functional.relu,
            (0.5, 0.5),
            0.01,
        ),
        "gat": lambda: (
            nn.GATConv(inputs, 8, 8, dropout=0.6),
            nn.GATConv(64, classes, dropout=0.6),
            functional.elu,
            (0.6, 0.6),
            0.005,
        ),
        "graphsage": lambda: (
            nn.SAGEConv(inputs, 64),
            nn.SAGEConv(64, classes),
            functional.relu,
            (0, 0.5),
            0.01,
        ),
    }[method]()
    if method == "graphsage":  # With an edge list it would gather every edge's dense features.
        edges = transforms.ToSparseTensor()(found).adj_t
    model = torch.nn.ModuleList([first, second])
    optimizer = torch.optim.Adam(model.parameters(), learning_rate, weight_decay=5e-4)

    def forward():
        hidden = activation(first(functional.dropout(x, rates[0], model.training), edges))
        return second(functional.dropout(hidden, rates[1], model.training), edges)

    best, start = (0, 0), time.perf_counter()
    for _ in range(epochs):
        model.train()
        optimizer.zero_grad()
        functional.cross_entropy(forward()[masks["train"]], y[masks["train"]]).backward()
        optimizer.step()
        model.eval()
        with torch.no_grad():
            right = (forward().argmax(1) == y).float()
        valid, test = (float(right[masks[part]].mean()) for part in ("valid", "test"))
        best = (valid, test) if valid > best[0] else best
    return time.perf_counter() - start, best[1]


def speed(methods):
    row = table("Graph", "Method", "ms an epoch", "PyG", "Ratio", "Accuracy", "PyG")
    for name, epochs in EPOCHS.items():
        network = graph(name)
        for method in methods or ("gcn", "gat", "graphsage"):
            gravec.embed(network, method, epochs=1)
            start = time.perf_counter()
            settings = {"epochs": epochs, "patience": epochs, "n_jobs": THREADS}
            embedding = gravec.embed(network, method, **settings)
            ours = time.perf_counter() - start
            theirs, right = pyg_run(method, network, epochs)
            times = (f"{1000 * seconds / epochs:.1f}" for seconds in (ours, theirs))
            row(name, method, *times, f"{theirs / ours:.1f}x", accuracy(network, embedding), right)


def seeds(methods):
    """On cora one seed's accuracy moves by two points, so this is the mean of five."""
    row, cora, epochs = table("Method on cora", "Accuracy", "PyG"), graph("cora"), EPOCHS["cora"]
    for method in methods or ("graphsage",):
        theirs = np.mean([pyg_run(method, cora, epochs, seed)[1] for seed in range(5)])
        row(method, accuracy(cora, method, 5, epochs=epochs, patience=epochs), theirs)


def large(methods):
    row = table("Method on com-dblp", "Seconds", "Peak GB")
    for method in methods or ("graphsage",):
        result = GRAVEC.run("embed", data.edge_file("com-dblp"), method=method, warm=False)
        row(method, f"{result.seconds:.1f}", result.gigabytes)


def run_parts(parts, description):
    """Run the parts that the command line names, or all, each on the methods that it names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", choices=[[], *parts])
    parser.add_argument("--methods", nargs="*")
    options = parser.parse_args()
    gravec.set_quiet()
    warnings.simplefilter("ignore")
    for part in options.parts or parts:
        parts[part](options.methods)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (published, presets, speed, seeds, large)}
    run_parts(parts | {"all": every}, __doc__)
