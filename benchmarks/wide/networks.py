"""PyG's models at gravec's widths and depths, trained as its examples train them."""

from functools import partial

import torch
from torch.nn import functional
from torch_geometric import nn

from benchmarks import autoencoders, typed_peers
from benchmarks.runners.pyg_tgn import PygTGN
from benchmarks.wide.inputs import CLASSES

HIDDEN = 64


class _Layers(torch.nn.ModuleList):
    """Dropout before each layer, and a ReLU between them."""

    def forward(self, x, edges):
        for depth, layer in enumerate(self):
            x = functional.dropout(x.relu() if depth else x, 0.5, self.training)
            x = layer(x, edges) if isinstance(layer, nn.MessagePassing) else layer(x)
        return x


class _Appnp(_Layers):
    def __init__(self, inputs):
        super().__init__([nn.Linear(inputs, HIDDEN), nn.Linear(HIDDEN, CLASSES)])
        self.spread = nn.APPNP(10, 0.1, cached=True).forward

    def forward(self, x, edges):
        return self.spread(super().forward(x, edges), edges)


class _Gcnii(torch.nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.first, self.last = nn.Linear(inputs, HIDDEN), nn.Linear(HIDDEN, CLASSES)
        layers = (nn.GCN2Conv(HIDDEN, 0.1, 0.5, depth + 1, cached=True) for depth in range(16))
        self.layers = torch.nn.ModuleList(layers)

    def forward(self, x, edges):
        drop = partial(functional.dropout, p=0.6, training=self.training)
        x = start = self.first(drop(x)).relu()
        for layer in self.layers:
            x = layer(drop(x), start, edges).relu()
        return self.last(drop(x))


def _deeper(inputs):
    def block():
        layer = nn.GENConv(HIDDEN, HIDDEN, learn_t=True, msg_norm=True, norm="layer")
        return nn.DeepGCNLayer(layer, torch.nn.LayerNorm(HIDDEN), torch.nn.ReLU(), dropout=0.5)

    return _between_maps(inputs, block(), block(), block())


def _between_maps(inputs, *layers):
    first = [(torch.nn.Dropout(), "x -> x"), nn.Linear(inputs, HIDDEN)]
    inner = [(layer, "x, edges -> x") for layer in layers]
    return nn.Sequential("x, edges", [*first, *inner, nn.Linear(HIDDEN, CLASSES)])


def _unimp(inputs):
    """Its layers, without the labels as input."""
    inner = nn.TransformerConv(HIDDEN, HIDDEN // 2, 2, beta=True, dropout=0.5)
    last = nn.TransformerConv(HIDDEN, CLASSES, beta=True, dropout=0.5)
    return _Layers([nn.Linear(inputs, HIDDEN), inner, last])


def _two(layer, **options):
    return lambda n: _Layers([layer(n, HIDDEN, **options), layer(HIDDEN, CLASSES, **options)])


def _attending(layer):
    return lambda n: _Layers([layer(n, 8, 8, dropout=0.6), layer(HIDDEN, CLASSES, dropout=0.6)])


_CLASSIFIERS = {
    "gcn": _two(nn.GCNConv, cached=True),
    "chebnet": _two(nn.ChebConv, K=3),
    "sgc": lambda inputs: nn.SGConv(inputs, CLASSES, K=2, cached=True),
    "appnp": _Appnp,
    "gcnii": _Gcnii,
    "graphsage": _two(nn.SAGEConv),
    "gat": _attending(nn.GATConv),
    "gatv2": _attending(nn.GATv2Conv),
    "supergat": _attending(nn.SuperGATConv),
    "gin": lambda inputs: nn.GIN(inputs, HIDDEN, 2, CLASSES, dropout=0.5, norm="batch"),
    "deepergcn": _deeper,
    "ggnn": lambda inputs: _between_maps(inputs, nn.GatedGraphConv(HIDDEN, 2)),
    "unimp": _unimp,
}


def _classify(name, graph, found, epochs):
    """A step and a validation in each epoch, as in gravec."""
    rows, classes = (torch.tensor(part).long() for part in graph.labels.matrix.nonzero())
    model = _CLASSIFIERS[name](found.num_features)
    optimizer = torch.optim.Adam(model.parameters(), 0.01, weight_decay=5e-4, fused=True)
    for _ in range(epochs):
        optimizer.zero_grad()
        loss = functional.cross_entropy(model.train()(found.x, found.edge_index)[rows], classes)
        for layer in model.modules():
            loss = loss + (layer.get_attention_loss() if isinstance(layer, nn.SuperGATConv) else 0)
        loss.backward()
        optimizer.step()
        with torch.no_grad():
            model.eval()(found.x, found.edge_index)


def _reconstruct(name, graph, found, epochs):
    """PyG draws one negative for each edge, and gravec shares 64 for each node."""
    variational, x, edges = name == "vgae", found.x, found.edge_index
    layers = nn.GCN(found.num_features, 128, 2, 64 * (1 + variational), cached=True)
    encoder = nn.Sequential("x, e", [(layers, "x, e -> x"), partial(torch.chunk, chunks=2, dim=1)])
    model = nn.VGAE(encoder) if variational else nn.GAE(layers)
    optimizer = torch.optim.Adam(model.parameters(), 0.01, fused=True)
    for _ in range(epochs):
        optimizer.zero_grad()
        loss = model.recon_loss(model.encode(x, edges), edges)
        (loss + model.kl_loss() / len(x) if variational else loss).backward()
        optimizer.step()


def prepare(name, graph, epochs):
    """The call that trains PyG's form of a method."""
    if name == "tgn":
        return lambda: PygTGN(graph, 200).epoch(graph.n_edges)
    if name in ("lightgcn", "signed-gcn"):
        return partial(getattr(typed_peers, name.replace("-", "_")), graph, epochs)
    if name == "dgi":
        return partial(autoencoders.pyg_dgi, graph, epochs)
    train = _classify if name in _CLASSIFIERS else _reconstruct
    return partial(train, name, graph, graph.to_pyg(), epochs)
