"""Tables of labels and of splits."""

import re
from typing import Any

import numpy as np
from scipy import sparse

from gravec.arrays import Array, as_dense
from gravec.errors import InputError
from gravec.graph import Labels
from gravec.ids import id_array
from gravec.io.options import Log, Options
from gravec.io.tables import Table, names, values
from gravec.io.tables.coding import encode, note_lookalikes
from gravec.messages import listed

_PARTS = {
    "train": ("train", "training"),
    "valid": ("valid", "val", "validation", "dev"),
    "test": ("test", "testing"),
}
_PART_OF = {spelling: part for part, spellings in _PARTS.items() for spelling in spellings}
_NO_LABEL = ("NA", "N/A", "#N/A", "NaN", "nan")


def labels_of(table: Table, key: str, rows: Array, n: int, options: Options, log: Log) -> Labels:
    """From a row per node and label, several labels in a cell, or a 0/1 column per label."""
    others = [name for name in table.names if name != key]
    name = others[0] if len(others) == 1 else names.find(others, names.LABEL)
    if name is None:
        flags = np.array([values.numbers(table, other, options) for other in others])
        if not others or not np.isin(flags, (0, 1)).all():
            raise InputError(
                f"Which column of {table.name} holds the labels? It has {listed(table.names)}. "
                "Pass the table as nodes= (--nodes), and the column's name as labels= (--labels)."
            )
        classes, at = np.nonzero(flags)
        return _labels(id_array(others), rows[at], classes, n)
    if len(others) > 1:
        log.note(f"{table.name}: the labels are the column {name!r}.")
    cells = table[name]
    if isinstance(cells, np.ndarray):
        cells = id_array(tuple(c) if isinstance(c, list | set | np.ndarray) else c for c in cells)
    distinct, (codes,) = encode(cells)
    groups = [_members(cell) for cell in distinct.tolist()]
    if any(group != [cell] for group, cell in zip(groups, distinct.tolist(), strict=True)):
        if any(isinstance(c, str) and len(g) > 1 for g, c in zip(groups, distinct, strict=True)):
            log.note(f"{table.name}: ';' and '|' separate the labels of a node.")
        each = [groups[code] if code >= 0 else [] for code in codes]
        rows = np.repeat(rows, [len(group) for group in each])
        flat = Table.of(table.name, {name: [label for group in each for label in group]})
        distinct, (codes,) = encode(flat[name])
    note_lookalikes(distinct, table.name, log)
    return _labels(distinct, rows[codes >= 0], codes[codes >= 0], n)


def labels_of_array(array: Any) -> Labels:
    """From a 0/1 column per class, or from a class per row, where NaN or a negative is none."""
    if array.ndim == 2 and array.shape[1] > 1:
        if not np.isin(array.data if sparse.issparse(array) else array, (-1, 0, 1)).all():
            raise InputError("A matrix of labels needs a column of 0 and 1 for each class.")
        return Labels(id_array(range(array.shape[1])), sparse.csr_array(array > 0))
    flat = np.ravel(as_dense(array))
    rows = np.flatnonzero((flat >= 0) | np.isin(flat, (-1, 1)).all())  # Two classes may be ±1.
    classes, codes = np.unique(flat[rows], return_inverse=True)
    return _labels(classes, rows, codes, len(flat))


def _members(cell: Any) -> list[Any]:
    if isinstance(cell, str):
        return [part.strip() for part in re.split("[;|]", cell) if part.strip() not in _NO_LABEL]
    return list(cell) if isinstance(cell, tuple | frozenset) else [cell]


def _labels(classes: Array, rows: Array, codes: Array, n: int) -> Labels:
    entries = np.ones(len(rows), bool), (rows.astype(np.int32), codes.astype(np.int32))
    return Labels(classes.astype(object), sparse.csr_array(entries, (n, len(classes))))


def part_name(word: Any) -> str | None:
    return _PART_OF.get(str(word).lower())


def parts_of(table: Table, name: str) -> dict[str, Array]:
    """A mask over the table's rows for each part that its column ``name`` mentions."""
    words, (codes,) = encode(table[name])
    parts = np.array([*map(part_name, words), None], object)
    for code, word in enumerate(words.tolist()):
        if parts[code] is None and str(word).lower() not in ("none", "na", "unused"):
            raise table.error(
                int(np.argmax(codes == code)), f"{word!r} is not train, valid or test."
            )
    return {part: (parts == part)[codes] for part in _PARTS if part in parts}


def split_of(table: Table, key: str, rows: Array, n: int, log: Log) -> dict[str, Array]:
    others = [name for name in table.names if name != key]
    if not others:
        raise InputError(f"{table.name} needs a column that says train, valid or test.")
    if (fold := names.find(others, "fold")) is not None and len(others) > 1:
        folds, (codes,) = encode(table[fold])
        log.note(f"{table.name} has {len(folds)} folds; this is fold {folds[0]}.")
        table, rows = table.keep(codes == 0), rows[codes == 0]
        others.remove(fold)
    parts = parts_of(table, names.find(others, names.SPLIT) or others[0])
    split = {part: np.bincount(rows[mask], minlength=n) > 0 for part, mask in parts.items()}
    if (twice := sum(split.values(), np.zeros(n)) > 1).any():
        raise table.error(np.flatnonzero(twice[rows])[-1], "this node is in two parts.")
    return split
