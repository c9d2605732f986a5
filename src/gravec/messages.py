"""Everything that gravec says while it works, which goes to stderr; and tables as text."""

import logging
import math
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from traceback import walk_stack
from typing import Any, SupportsInt

from gravec.errors import GravecWarning

logger = logging.getLogger("gravec")


def set_quiet(quiet: bool = True) -> None:
    """Turn notes and progress bars off or on. Warnings and errors are not affected."""
    logger.setLevel(logging.ERROR if quiet else logging.NOTSET)


def note(message: str) -> None:
    """Say what was merged, skipped, guessed or chosen."""
    # The lowest level that Python prints when logging has not been configured.
    logger.warning(message)


@contextmanager
def muted() -> Iterator[None]:
    """Drop the notes of a block that works on a copy of the user's graph. Progress still shows."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    logger.addFilter(drop)
    try:
        yield
    finally:
        logger.removeFilter(drop)


def warn(message: str) -> None:
    """Say that something the user gave is not used, or that the result may mislead."""
    # The warning points at the user's own line, however deep in gravec it arises.
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe()))
    inside = takewhile(lambda name: name.partition(".")[0] in ("gravec", "contextlib"), modules)
    warnings.warn(message, GravecWarning, stacklevel=len(list(inside)) + 1)


@contextmanager
def progress(phase: str, total: float) -> Iterator[Callable[[float], object]]:
    """Yield a function that advances a progress bar, which appears after a second."""
    from tqdm import tqdm

    terminal = sys.stderr is not None and sys.stderr.isatty()
    with tqdm(
        desc=phase,
        total=total,
        delay=1,
        mininterval=0.2 if terminal else 2,
        leave=not terminal,
        bar_format="{desc}: {percentage:3.0f}% |{bar:24}| {elapsed} gone, {remaining} left",
        disable=sys.stderr is None or not logger.isEnabledFor(logging.WARNING),
    ) as bar:
        yield bar.update


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Columns lined up with spaces. Control characters in a cell are shown, not obeyed."""

    def text(cell: Any) -> str:
        shown = f"{cell:.4g}" if isinstance(cell, float) and math.isfinite(cell) else str(cell)
        return shown if shown.isprintable() else repr(shown)

    lines = [[text(cell) for cell in row] for row in (header, *rows) if row]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines
    )


def plural(count: SupportsInt, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[Any], limit: int = 8) -> str:
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(repr, items[:limit])) + more
