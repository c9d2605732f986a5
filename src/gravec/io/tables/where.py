"""The ``where`` option. The condition is parsed to a tree and interpreted; nothing is run."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from gravec.arrays import Array
from gravec.errors import ParameterError
from gravec.io.options import Options
from gravec.io.tables import values
from gravec.io.tables.coding import encode
from gravec.io.tables.table import Table

_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|[<>=!]=|<>|=|&&?|\|\|?|(?<![\w.])[^\W\d]\w*""")
_SPELLINGS = {"=": "==", "<>": "!=", "&": " and ", "&&": " and ", "|": " or ", "||": " or "}
_SPELLINGS |= {word: word for word in ("and", "or", "not", "in")}
_SPELLINGS |= {"true": "'true'", "false": "'false'"}


class Condition:
    """Comparisons of columns with values or other columns, joined by and, or and not.

    ``roles`` lets the condition say ``weight`` whatever that column is called. Where ``ids``
    is given, the source and target columns hold rows of it.
    """

    def __init__(
        self, table: Table, roles: Mapping[str, str], options: Options, ids: Array | None = None
    ) -> None:
        self.table, self.roles, self.options, self.ids = table, roles, options, ids
        self.names: list[str] = []
        self.used: set[str] = set()

    def mask(self, text: str) -> Array:
        """The rows that meet the condition."""
        try:
            return self._holds(ast.parse(_TOKEN.sub(self._python, text).strip(), mode="eval").body)
        except ParameterError:
            raise
        except SyntaxError, ValueError, TypeError, KeyError, RecursionError, MemoryError:
            raise ParameterError(
                f"Cannot understand where={text!r}. Compare columns with values, as in "
                "\"score >= 700 and relation in ('pp', 'pd')\". Put text in quotes, and a "
                "column's name in `backticks` if it has spaces."
            ) from None

    def _python(self, token: re.Match[str]) -> str:
        """Columns get stand-in names, since theirs may be Python's words, such as ``from``."""
        word = token[0]
        if word.lower() in _SPELLINGS:
            return _SPELLINGS[word.lower()]
        if word[0] in "'\"":
            return repr(word[1:-1])
        if word[0] in "<>=!":
            return word
        self.names.append(word.strip("`"))
        return f"_{len(self.names) - 1}"

    def _holds(self, node: ast.expr) -> Array:
        if isinstance(node, ast.BoolOp):
            join = operator.and_ if isinstance(node.op, ast.And) else operator.or_
            return reduce(join, map(self._holds, node.values))
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not | ast.Invert):
            return ~self._holds(node.operand)
        if not isinstance(node, ast.Compare):
            raise SyntaxError
        sides = node.left, *node.comparators
        tests = map(self._compare, sides[:-1], node.ops, sides[1:], strict=True)
        return reduce(operator.and_, tests)

    def _compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Array:
        if isinstance(op, ast.In | ast.NotIn):
            items = right.elts if isinstance(right, ast.Tuple | ast.List | ast.Set) else [right]
            found = reduce(operator.or_, (self._compare(left, ast.Eq(), item) for item in items))
            return found if isinstance(op, ast.In) else ~found
        compare = _COMPARISONS[type(op)]
        equality = isinstance(op, ast.Eq | ast.NotEq)
        if isinstance(left, ast.Name) and isinstance(right, ast.Name):
            first, second = self._column(left), self._column(right)
            if equality and self.roles.get("weight") not in (first, second):
                return compare(*encode(self.table[first], self.table[second])[1])
            return compare(self._numbers(first), self._numbers(second))
        if isinstance(right, ast.Name):
            return self._against(right, lambda a, b: compare(b, a), left, equality)
        return self._against(left, compare, right, equality)

    def _against(self, column: Any, compare: Any, literal: ast.expr, equality: bool) -> Array:
        name, value = self._column(column), ast.literal_eval(literal)
        if not isinstance(value, str | int | float):
            raise SyntaxError
        if name == self.roles.get("time") or (isinstance(value, str) and not equality):
            when = values.moment(value, self.options.day_first)
            if when == when and isinstance(value, str):
                times = values.times(self.table, name, self.options)
                if (np.abs(times) < 1e8).all() and not np.isnan(
                    values.numbers(self.table, name, self.options)
                ).any():
                    raise ParameterError(
                        f"where: {name!r} holds no dates. Compare it with a number."
                    )
                return compare(times, when)
            if isinstance(value, str) and name == self.roles.get("time"):
                raise ParameterError(f"where: {value!r} is not a date. Write it as '2024-01-31'.")
        is_id = name in (self.roles.get("source"), self.roles.get("target"))
        if not isinstance(value, str) and not (is_id and equality):
            return compare(self._numbers(name), value)
        distinct, (codes,) = encode(self.table[name])
        distinct = self.ids[distinct] if is_id and self.ids is not None else distinct
        fold = str.lower if value in ("true", "false") else str
        texts = np.array([*(fold(str(item)) for item in distinct.tolist()), ""], object)
        return compare(texts, str(value))[codes]

    def _numbers(self, name: str) -> Array:
        table = self.table
        if name == self.roles.get("time"):
            return self._dated(name)
        if self.ids is not None and name in ("source", "target"):
            table = Table.of(table.name, {name: self.ids[np.asarray(table.head(name, len(table)))]})
        numbers = values.numbers(table, name, self.options)
        if len(table) and np.isnan(numbers).all():
            raise ParameterError(f"where: column {name!r} holds no numbers. Put text in quotes.")
        return numbers

    def _dated(self, name: str) -> Array:
        first = self.table.head(name, 1)
        if first and not np.isnan(values.moment(first[0], True)) and not str(first[0]).isdigit():
            raise ParameterError(f"where: {name!r} holds dates. Compare it with '2024-01-31'.")
        return values.times(self.table, name, self.options)

    def _column(self, node: Any) -> str:
        if not isinstance(node, ast.Name):
            raise SyntaxError
        word = self.names[int(node.id[1:])]
        exact = word in self.table.columns
        name = self.roles.get("" if exact else word.lower()) or self.table.find(word, "where")
        self.used.add(name)
        return name
