"""Parameter types whose annotations say which values are allowed, and their one checker."""

import math
import re
import shlex
from ast import literal_eval
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from numbers import Integral, Real
from typing import (
    Annotated,
    Any,
    Literal,
    TypeAliasType,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from gravec.errors import ParameterError, suggestion


@dataclass(frozen=True)
class Rule:
    """A condition on a value, and the words that describe a value that meets it."""

    wording: str
    holds: Callable[[Any], bool]


def whole(low: int, high: int | None = None) -> Rule:
    """For an ``int``: from ``low`` to ``high``, or to the most that a kernel can count."""
    if high is None:
        return Rule(f"a whole number of at least {low:,}", lambda x: low <= x < 2**62)
    return Rule(f"a whole number from {low:,} to {high:,}", lambda x: low <= x <= high)


def between(low: float, high: float) -> Rule:
    """For a ``float``: from ``low`` to ``high``."""
    return Rule(f"a number from {low:,g} to {high:,g}", lambda x: low <= x <= high)


def up_to(high: float) -> Rule:
    """For a ``float``: above 0, and ``high`` at most."""
    return Rule(f"a number above 0 and at most {high:,g}", lambda x: 0 < x <= high)


CountOrZero = Annotated[int, whole(0)]
Count = Annotated[int, whole(1)]
Several = Annotated[int, whole(2)]
Positive = Annotated[float, Rule("a finite number above 0", lambda x: x > 0)]
NonNegative = Annotated[float, Rule("a finite number of at least 0", lambda x: x >= 0)]
Fraction = Annotated[float, Rule("a number above 0 and below 1", lambda x: 0 < x < 1)]
Share = Annotated[float, between(0, 1)]
PositiveShare = Annotated[float, up_to(1)]
Rate = Annotated[float, Rule("a number of at least 0 and below 1", lambda x: 0 <= x < 1)]
Seed = Annotated[int, Rule("a whole number from 0 to 2**63 - 1", lambda x: 0 <= x < 2**63)]
Device = Annotated[
    str, Rule("'cpu', 'cuda' or 'cuda:N'", lambda x: bool(re.fullmatch(r"cpu|cuda(:\d+)?", x)))
]
Jobs = Annotated[
    int | None,
    Rule(
        "a number of threads from 1 to 1024, or None or -1 for every CPU",
        lambda x: x is None or x == -1 or 1 <= x <= 1024,
    ),
]

# What other libraries call the parameters that every family shares.
_OUR_NAMES = {
    **dict.fromkeys(("dimensions", "embedding_dim", "vector_size", "n_components"), "dim"),
    **dict.fromkeys(("workers", "threads"), "n_jobs"),
    **dict.fromkeys(("negative", "num_negs_per_pos"), "negatives"),
    "walk_number": "num_walks",
    "random_state": "seed",
    "lr": "learning_rate",
}
_WORDING = {
    bool: "true or false",
    int: "a whole number",
    float: "a finite number",
    str: "text",
    type(None): "None",
}


@lru_cache(256)
def _hints(owner: Any) -> dict[str, Any]:
    return get_type_hints(owner, include_extras=True)


def check(owner: Any, values: Mapping[str, Any], name: str) -> None:
    """Raise unless every value suits its annotation on ``owner``, a class or a function."""
    hints = _hints(owner)
    for key, value in values.items():
        if not _accepts(hints[key], value):
            raise ParameterError(f"{name}: {key} must be {_describe(hints[key])}, not {value!r}.")


def allowed_values(owner: Any) -> dict[str, str]:
    """In words, what each parameter of a dataclass may be."""
    hints = _hints(owner)
    return {field.name: _describe(hints[field.name]) for field in fields(owner)}


def check_names(given: Mapping[str, Any], known: Sequence[str], name: str) -> None:
    """Raise if a key of ``given`` is not ``known``."""
    for key in given:
        if key not in known:
            hint = suggestion(_OUR_NAMES.get(key, key), known)
            raise ParameterError(
                f"{name} has no parameter {key!r}.{hint} It takes: {', '.join(known)}."
            )


def parse_value(text: str) -> Any:
    """A number, a boolean, None or a list with commas; anything else stays text."""
    words = {"true": True, "false": False, "none": None}
    if text.lower() in words:
        return words[text.lower()]
    try:
        return literal_eval(text)
    except ValueError, SyntaxError:
        return [parse_value(part.strip()) for part in text.split(",")] if "," in text else text


def set_flags(params: Mapping[str, Any]) -> str:
    """`` --set NAME=VALUE`` for each, as a shell and then ``parse_value`` read it back."""

    def text(value: Any) -> str:
        if isinstance(value, str):
            return value if parse_value(value) == value else repr(value)
        numbers = isinstance(value, tuple | list) and all(isinstance(v, Real) for v in value)
        return ",".join(map(str, value)) if numbers and len(value) > 1 else str(value)

    return "".join(f" --set {name}={shlex.quote(text(value))}" for name, value in params.items())


def unaliased(hint: Any) -> Any:
    """What the name of a ``type`` statement stands for. Any other annotation is itself."""
    while isinstance(hint, TypeAliasType):
        hint = hint.__value__
    return hint


def _accepts(hint: Any, value: Any) -> bool:
    hint = unaliased(hint)
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _accepts(args[0], value) and args[1].holds(value)
    if origin is Literal:
        return isinstance(value, str | Integral) and value in args
    if origin is Union:
        return any(_accepts(arg, value) for arg in args)
    if origin in (tuple, Sequence):
        items = value.tolist() if hasattr(value, "tolist") else value
        filled = isinstance(items, tuple | list) and len(items) > 0
        return filled and all(_accepts(args[0], item) for item in items)
    if hint is int:
        return isinstance(value, Integral) and not isinstance(value, bool)
    if hint is float:
        return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    return hint is Any or isinstance(value, origin or hint)


def _describe(hint: Any) -> str:
    hint = unaliased(hint)
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return args[1].wording
    if origin is Literal:
        return " or ".join(map(repr, args))
    if origin is Union:
        return " or ".join(map(_describe, args))
    if origin in (tuple, Sequence):
        return f"a list in which each item is {_describe(args[0])}"
    return _WORDING.get(hint) or f"of type {hint.__name__}"
