def edges_of(graph):
    """The weight of each pair of ids; an undirected pair is in sorted order."""
    entries, ids = graph.adjacency.tocoo(), graph.ids.tolist()
    pairs = [(ids[i], ids[j]) for i, j in zip(entries.row, entries.col, strict=True)]
    pairs = pairs if graph.directed else [tuple(sorted(pair, key=str)) for pair in pairs]
    return dict(zip(pairs, entries.data.tolist(), strict=True))


def labels_of(graph):
    """The set of labels of each id that has any."""
    found = {}
    for row, column in zip(*graph.labels.matrix.nonzero(), strict=True):
        found.setdefault(graph.ids.tolist()[row], set()).add(graph.labels.classes[column])
    return found


def said(graph):
    return " ".join(graph.notes)
