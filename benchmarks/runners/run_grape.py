"""GRAPE. It keeps its default of subsampling the neighbours of hubs, which favours it."""

from embiggen.embedders.ensmallen_embedders import Node2VecSkipGramEnsmallen
from ensmallen import Graph


def read(path):
    graph = Graph.from_csv(
        edge_path=path,
        edge_list_separator="\t",
        edge_list_header=False,
        sources_column_number=0,
        destinations_column_number=1,
        directed=False,
        verbose=False,
    )
    graph.enable()  # Its documented trade of memory for speed.
    return graph


def node2vec(path, *, p, q, threads, dim, walk_length, num_walks, window):
    graph = read(path)
    model = Node2VecSkipGramEnsmallen(
        embedding_size=dim,
        epochs=1,
        walk_length=walk_length,
        iterations=num_walks,
        # The window is fixed, not sampled, so half of it gives about as many contexts.
        window_size=window // 2,
        number_of_negative_samples=5,
        return_weight=1 / p,
        explore_weight=1 / q,
        verbose=False,
    )
    tables = model.fit_transform(graph, return_dataframe=False).get_all_node_embedding()
    return graph.get_node_names(), tables[0]


def walks(path, *, p, q, threads, walk_length, num_walks):
    graph = read(path)
    yield
    yield graph.complete_walks(
        walk_length=walk_length, iterations=num_walks, return_weight=1 / p, explore_weight=1 / q
    ).size
