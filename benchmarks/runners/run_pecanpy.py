"""PecanPy, in the mode that its authors advise for each setting of p and q."""

from pecanpy import pecanpy


def node2vec(path, *, p, q, threads, dim, walk_length, num_walks, window, extend=False):
    mode = pecanpy.FirstOrderUnweighted if p == q == 1 else pecanpy.SparseOTF
    graph = mode(p=p, q=q, workers=threads, extend=extend, random_state=0)
    graph.read_edg(path, weighted=False, directed=False)
    vectors = graph.embed(
        dim=dim, num_walks=num_walks, walk_length=walk_length, window_size=window, epochs=1
    )
    return graph.nodes, vectors
