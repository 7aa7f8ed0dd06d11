"""Plots that several recipes draw."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

Interval = tuple[float, float]


def new_figure(
    rows: int = 1, columns: int = 1, width: float = 6.0, height: float = 4.0
) -> tuple[Figure, Any]:
    """Sizes are those of one panel, in inches."""
    figure = Figure(figsize=(width * columns, height * rows), dpi=100, layout="constrained")
    return figure, figure.subplots(rows, columns)


def error_against_cost(
    systems: Mapping[str, tuple[float, float, Interval | None]], error_name: str
) -> Figure:
    """Each system is its speed as a multiple of real time, its error, and an interval for that."""
    figure, axes = new_figure(width=7.5)
    for index, (name, (speed, error, interval)) in enumerate(systems.items()):
        spread = None if interval is None else [[max(error - interval[0], 0)], [max(interval[1] - error, 0)]]
        axes.errorbar(3600 / speed, error, spread, fmt="os^D"[index % 4], markersize=8, capsize=3, label=name)
    axes.set(xscale="log", xlabel="CPU seconds for an hour of audio", ylabel=error_name, ylim=(0, None))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    return figure
