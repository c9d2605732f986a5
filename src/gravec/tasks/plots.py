"""Still pictures: how any is made and saved, and that of a comparison."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gravec.errors import ParameterError, import_extra
from gravec.io import atomic, check_writable

if TYPE_CHECKING:
    from gravec.tasks.comparison import Comparison

_FORMATS = (".png", ".svg", ".pdf")
_MARKERS = "osD^v"


def check_plot(path: str | PathLike[str]) -> None:
    """Raise unless a picture can be drawn and written to ``path``."""
    import_extra("matplotlib", "plot", "Plotting")
    if Path(path).suffix.lower() not in _FORMATS:
        raise ParameterError(f"Cannot draw to {path}: end the name in {', '.join(_FORMATS)}.")
    check_writable(path)


@contextmanager
def drawing(path: str | PathLike[str] | None, inches: tuple[float, float]) -> Iterator[Any]:
    """Yield a new figure, which is saved to ``path`` afterwards if there is one."""
    matplotlib = import_extra("matplotlib", "plot", "Plotting")
    from gravec.tasks.figure import Figure

    if path is not None:
        check_plot(path)
    # Names are the user's text, in which a dollar sign starts no formula.
    with matplotlib.rc_context({"text.parse_math": False}):
        figure = Figure(inches, dpi=150, layout="constrained")
        yield figure
        if path is not None:
            with atomic(path) as file:
                figure.savefig(file, format=Path(path).suffix[1:].lower())


def plot(comparison: "Comparison", path: str | PathLike[str] | None) -> Any:
    with drawing(path, (7.5, 4.2)) as figure:
        _draw(figure.subplots(), comparison)
        figure.legend(loc="outside right upper", frameon=False, fontsize="small")
    return figure


def _draw(axes: Any, comparison: "Comparison") -> None:
    metric, sweep = comparison.metric, comparison.sweep
    lines: dict[str, list[tuple[float, float, float]]] = {}
    rival, rival_scores = comparison.best.best_baseline(metric), {}
    for entry in comparison.entries:
        if (result := entry.result) and (x := entry.value or result.seconds):
            point = x, result.metrics[metric], result.spread[metric] or 0
            lines.setdefault(entry.method, []).append(point)
            rival_scores[x] = result.baselines[rival][metric]
    for number, (name, points) in enumerate(lines.items()):
        marker = _MARKERS[number // 10 % len(_MARKERS)]
        axes.errorbar(*zip(*sorted(points), strict=True), marker=marker, capsize=3, label=name)
    style = {"color": "grey", "linestyle": "--", "label": f"{rival} (baseline)"}
    if sweep == "train_share":
        axes.plot(*zip(*sorted(rival_scores.items()), strict=True), **style)
        axes.xaxis.set_major_formatter("{x:.0%}")
    else:
        axes.axhline(comparison.best.baselines[rival][metric], **style)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:.3g}")
    label = {"dim": "dimensions", "train_share": "training share", None: "seconds per fit"}[sweep]
    axes.set(xlabel=label, ylabel=metric, title=f"Task: {comparison.best.task}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
