"""The labels of a collection's nodes and edges, and what is to be predicted of its graphs."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gravec.arrays import Array
from gravec.errors import InputError, ParameterError, suggestion
from gravec.graph import Collection, Graph, Labels
from gravec.ids import id_array
from gravec.io import files, sides
from gravec.io.features import MISSING
from gravec.io.options import Log, Options
from gravec.io.tables import Table, names, values
from gravec.messages import listed

_NODE_LABEL = "nodelabel label atom element symbol atomicnum"
_NODE_FEATURES = "x features feature feat attributes attr"
_OUTCOME = "graphlabel label class y activity category"
_MANY_CLASSES = 20


def with_node_parts(graphs: Collection, wanted: Any, features: Any, log: Log) -> Collection:
    """Take the nodes' labels and features from their attributes, by the usual names or these."""
    packed, known = graphs.packed, [*graphs.packed.attributes]
    if isinstance(wanted, str) and wanted not in known:
        raise ParameterError(
            f"node_labels: the nodes have no attribute {wanted!r}.{suggestion(wanted, known)} "
            f"They have {listed(known) or 'none'}."
        )
    if wanted is None and packed.types is None and (wanted := _usual_labels(packed)):
        log.note(f"The node labels are {wanted!r}. node_labels= (--node-labels) names others.")
    if wanted is False:
        packed = replace(packed, types=None)
    elif wanted:
        packed = replace(packed, types=sides.types_of(packed.attributes[wanted]))
    if features is None and packed.features is None:
        features = names.find(known, _NODE_FEATURES)
        if features and not all(np.ndim(cell) == 1 for cell in packed.attributes[features]):
            features = None
    if features is not None:
        packed = sides.join(packed, Options(features=features), log)
        if packed.n_nodes != graphs.packed.n_nodes:
            raise InputError("features= has nodes that are in no graph of the collection.")
    return replace(graphs, packed=packed)


def _usual_labels(packed: Graph) -> str | None:
    """The attribute with a usual name, unless it repeats the ids, as ``label`` does in GEXF."""
    title = names.find([*packed.attributes], _NODE_LABEL)
    pairs = zip(packed.ids, packed.attributes[title], strict=True) if title else ()
    same = all(isinstance(node, tuple) and str(node[1]) == cell for node, cell in pairs)
    return None if same and title == "label" else title


def with_labels(graphs: Collection, labels: Any, log: Log) -> Collection:
    """Join a class or numbers to each graph. Numbers are amounts if some are not whole, or if
    there are many and most differ."""
    facts = graphs.attributes
    if labels is None:
        unlabelled = graphs.labels is None and graphs.targets is None
        if not (labels := unlabelled and names.find([*facts], _OUTCOME)):
            return graphs
        log.note(f"The graphs' labels are {labels!r}. labels= (--labels) names others.")
    titles = _attributes(labels, facts)
    if len(titles) > 1:
        labels = np.column_stack([_numbers(facts[title], title) for title in titles])
    if isinstance(labels, np.ndarray) and labels.ndim == 2 and labels.dtype.kind in "biuf":
        if len(labels) != len(graphs):
            raise InputError(f"labels= has {len(labels):,} rows for {len(graphs):,} graphs.")
        return replace(graphs, labels=None, targets=labels.astype(np.float32))
    found = _joined(graphs, facts[titles[0]] if titles else labels, log)
    if np.diff(found.matrix.indptr).max() > 1:
        raise InputError("A graph has several labels. Give one, or a column of 0 and 1 for each.")
    amounts = amounts_of(found, strict=False)
    share, distinct = np.isfinite(amounts).sum() / max(found.matrix.nnz, 1), len(found.classes)
    many = distinct > max(_MANY_CLASSES, found.matrix.nnz / 2)
    if share > 0.5 and (many or (np.nan_to_num(amounts) % 1).any()):
        return replace(graphs, labels=None, targets=amounts_of(found, strict=True))
    return replace(graphs, labels=found, targets=None)


def amounts_of(labels: Labels, strict: bool) -> Array:
    """A column with the number that each graph's class stands for, or NaN."""
    numbers = _numbers(labels.classes, "the labels" * strict)
    amounts = np.full((labels.matrix.shape[0], 1), np.nan, np.float32)
    amounts[np.diff(labels.matrix.indptr) > 0, 0] = numbers[labels.matrix.indices]
    return amounts


def _numbers(cells: Array, title: str) -> Array:
    """NaN for a missing value; and for any other that is no number, unless there is a title."""
    numbers = values.numbers(Table.of("labels=", {"": cells}), "", Options())
    for cell in cells[~np.isfinite(numbers)] if title else ():
        if cell is not None and str(cell).lower() not in ("", *MISSING):
            raise InputError(f"{cell!r} in {title} is no finite number. Correct it or empty it.")
    return numbers


def titles_in(labels: str, known: list[str]) -> list[str]:
    """One title, or several with commas between them."""
    return [labels] if labels in known else [title.strip() for title in labels.split(",")]


def _attributes(labels: Any, facts: dict[str, Array]) -> list[str]:
    """The attributes of the graphs that ``labels`` names, if that is what it does."""
    if not isinstance(labels, str) or (labels not in facts and Path(labels).expanduser().exists()):
        return []
    titles = titles_in(labels, [*facts])
    if unknown := [title for title in titles if title not in facts]:
        raise ParameterError(
            f"labels: {unknown[0]!r} is neither a file nor an attribute of the graphs."
            f"{suggestion(unknown[0], facts)} They have {listed([*facts], 20) or 'none'}."
        )
    return titles


def _joined(graphs: Collection, labels: Any, log: Log) -> Labels:
    """A file of a folder goes by its name, or by that less its extension."""
    if isinstance(labels, list | np.ndarray) and len(labels) != len(graphs):
        raise InputError(f"labels= has {len(labels):,} values for {len(graphs):,} graphs.")
    if hasattr(labels, "iloc") and labels.ndim == 1 and len(labels) == len(graphs):
        counted = [*range(len(graphs))]
        if graphs.ids.tolist() == counted != labels.index.tolist():
            raise InputError(
                "The graphs are numbered by position, and the index of labels= differs. Pass "
                "labels.tolist() to go by position, or labels.to_dict() to go by the index."
            )
    whole = [name for name in graphs.ids.tolist() if isinstance(name, str) and "." in name]
    shortened = [*map(files.short_name, whole)], [name.partition(".")[0] for name in whole]
    choices = [id_array(ids) for ids in shortened if len({*ids} - {*whole}) == len(graphs)]
    *first, last = graphs.ids, *choices
    for ids in first:
        with suppress(InputError):
            return _labels_by(ids, labels, log)
    return _labels_by(last, labels, log)


def _labels_by(ids: Array, labels: Any, log: Log) -> Labels:
    joined = sides.join(Graph.of_nodes(ids), Options(labels=labels), log)
    assert joined.labels is not None
    return joined.labels
