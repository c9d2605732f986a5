"""``gravec info``."""

from itertools import islice
from typing import Any

import gravec
from gravec.cli import common
from gravec.cli.reading import GraphFile, Reader, reads_graph
from gravec.memory import size_text

_MOST_ITEMS = 12


@reads_graph
def info(
    read: Reader,
    graph: GraphFile,
    dim: common.Dim = None,
    as_json: common.Json = False,
    quiet: common.Quiet = False,
) -> None:
    """Show how a graph is read, what it is like, and what each method would cost."""
    facts = gravec.info(read(graph), **common.keywords(dim=dim))
    if as_json:
        common.print_json(facts)
        return
    for part in ("reading", "graph"):
        if rows := [(_label(name), _text(fact)) for name, fact in facts[part].items()]:
            common.print_table((part.upper(), ""), rows)
            print()
    common.print_table(
        ("METHOD", "TIME", "MEMORY", "IGNORES"),
        [
            (m["name"], _duration(m["seconds"]), _memory(m), ", ".join(m["ignores"]))
            for m in facts["methods"]
        ],
    )
    print("\nTime and memory are rough, for default settings on two cores.")


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _text(fact: Any) -> str:
    if isinstance(fact, dict | list):
        pairs = fact.items() if isinstance(fact, dict) else (("", item) for item in fact)
        shown = [f"{key} {_text(item)}".strip() for key, item in islice(pairs, _MOST_ITEMS)]
        return ", ".join(shown) + (f", ... ({len(fact):,})" if len(fact) > _MOST_ITEMS else "")
    if isinstance(fact, bool):
        return "yes" if fact else "no"
    return f"{fact:,.12g}" if isinstance(fact, int | float) else str(fact)


def _duration(seconds: float) -> str:
    if seconds < 1:
        return "under 1 s"
    unit, size = ("s", 1) if seconds < 120 else ("min", 60) if seconds < 7200 else ("h", 3600)
    return f"{seconds / size:,.0f} {unit}"


def _memory(cost: dict[str, Any]) -> str:
    return size_text(cost["bytes"]) + ("" if cost["fits"] else " (does not fit)")
