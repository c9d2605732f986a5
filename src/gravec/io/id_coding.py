"""How ids are written: with their type where the format allows, and otherwise as text."""

import json
import re
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from gravec.arrays import Array
from gravec.errors import InputError
from gravec.ids import id_array
from gravec.io import arrow

# What a spreadsheet would run. A signed number and a plain @name do nothing there.
_FORMULA = re.compile(r"(?![+-]\d*\.?\d+([eE][+-]?\d+)?\Z|@[\w.]+\Z)(\s*[=+\-@]|[\t\r])")


def as_texts(
    ids: Array,
    forbidden: str = "",
    name: str = "This format",
    way_out: str = "Use .parquet or .csv.",
) -> list[str]:
    """``str`` of each id. Refuses ids that collide or that match the pattern ``forbidden``."""
    texts = [str(node) for node in ids.tolist()]
    if len(set(texts)) < len(texts):
        twice = Counter(texts).most_common(1)[0][0]
        raise InputError(f"Two ids would both be written as {twice!r}. Use .parquet.")
    if forbidden and (bad := next(filter(re.compile(forbidden).search, texts), None)) is not None:
        raise InputError(f"{name} cannot hold the id {bad!r}. {way_out}")
    return texts


def defuse(text: str) -> str:
    """Put an apostrophe before a formula, and before what ``restore`` would take for one."""
    return f"'{text}" if _FORMULA.match(text.lstrip("'")) else text


def restore(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text.lstrip("'")) else text


def as_column(values: Array) -> pa.Array | None:
    """The values as one Arrow type, or None if that would change any of them."""
    if values.dtype != object:
        return arrow.from_numpy(values)
    items = values.tolist()
    if not (kinds := set(map(type, items))) <= {str, int, float}:
        items = [_python(item) for item in items]
        kinds = set(map(type, items))
    if all(issubclass(kind, str) for kind in kinds):
        return arrow.from_texts(items)
    if len(kinds) > 1 or kinds <= {tuple, list, set, frozenset, dict, np.ndarray}:
        return None
    if kinds <= {int, float, bool}:
        numbers = np.array(items)
        return (
            arrow.from_numpy(numbers)
            if type(numbers.item(0)) in kinds and numbers.dtype != object
            else None
        )
    try:
        column = pa.array(items)
    except pa.ArrowException, OverflowError:
        return None
    return column if column.to_pylist() == items else None


def as_json(values: Array) -> list[str]:
    """Text that keeps apart text, numbers and tuples of them."""

    def plain(value: Any) -> Any:
        if not isinstance(value, np.generic):
            raise InputError(
                f"Cannot save {value!r}, of type {type(value).__name__}. "
                "Use text, numbers or tuples of them as ids."
            )
        return value.item()

    return [json.dumps(value, default=plain, ensure_ascii=False) for value in values.tolist()]


def from_json(texts: list[str]) -> Array:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    return id_array(map(frozen, json.loads(f"[{','.join(texts)}]")))


def _python(value: Any) -> Any:
    return value.item() if isinstance(value, np.number | np.bool_) else value
