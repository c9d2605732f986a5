"""Tables and sentences, shown as plain text or as HTML in which they stay text."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice
from typing import Any, NamedTuple

from gravec.messages import table

_MOST_ITEMS = 12


class Table(NamedTuple):
    """Rows of cells under a header, which may be empty."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


type Block = Table | str


class Shown(ABC):
    """A result that reads the same in a terminal and in a notebook."""

    @abstractmethod
    def blocks(self) -> list[Block]:
        """Its tables and paragraphs."""

    def __repr__(self) -> str:
        return "\n\n".join(b if isinstance(b, str) else table(*b) for b in self.blocks())

    def _repr_html_(self) -> str:
        return html(self.blocks())


def html(blocks: Iterable[Block]) -> str:
    parts = (element("p", b) if isinstance(b, str) else _table(*b) for b in blocks)
    # The classes stop a notebook from reading dollar signs as formulas.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def element(tag: str, text: Any) -> str:
    return f'<{tag} style="text-align:left">{escape(str(text))}</{tag}>'


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def line(tag: str, cells: Sequence[Any]) -> str:
        return f"<tr>{''.join(element(tag, cell) for cell in cells)}</tr>"

    head = f"<thead>{line('th', header)}</thead>" if header else ""
    return f"<table>{head}<tbody>{''.join(line('td', row) for row in rows)}</tbody></table>"


def fact_rows(facts: dict[str, Any]) -> list[tuple[str, str]]:
    """The name and the value of each fact, in words."""
    rows = []
    for name, fact in facts.items():
        if fact and isinstance(fact, dict) and all(isinstance(v, dict) for v in fact.values()):
            rows += fact_rows(fact)
        else:
            rows.append((name.replace("_", " ").capitalize(), _in_words(fact)))
    return rows


def _in_words(fact: Any) -> str:
    if isinstance(fact, dict | list):
        pairs = fact.items() if isinstance(fact, dict) else (("", item) for item in fact)
        shown = [_named(str(key), item) for key, item in islice(pairs, _MOST_ITEMS)]
        return ", ".join(shown) + (f", ... ({len(fact):,})" if len(fact) > _MOST_ITEMS else "")
    if isinstance(fact, bool):
        return "yes" if fact else "no"
    return f"{fact:,.12g}" if isinstance(fact, int | float) else str(fact)


def _named(name: str, item: Any) -> str:
    """With a colon where the name would run into its value."""
    colon = name[-1:].isdigit() or (name != "" and isinstance(item, str))
    return f"{name}{':' * colon} {_in_words(item)}".strip()
