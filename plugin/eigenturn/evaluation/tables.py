"""Tables of results, as the recipes write them."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from eigenturn.evaluation.scoring import DerComponents, intervals

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Section: TypeAlias = "tuple[str, str, Figure | None]"
"""A title, Markdown, and perhaps a plot."""


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |\n" for line in lines
    )


def rate_cells(recordings: Sequence[DerComponents], names: Iterable[str]) -> list[str]:
    """Each pooled rate with its 95% interval, as `2.3 (1.8–2.9)`."""
    rates, bounds = sum(recordings, DerComponents()).rates(), intervals(recordings)
    return ["-" if rates[name] is None else with_interval(rates[name] or 0, *bounds[name]) for name in names]


def with_interval(value: float, low: float, high: float) -> str:
    return f"{value:.1f} ({low:.1f}{' to ' if low < 0 else '–'}{high:.1f})"
