"""NIST's Un-partitioned Evaluation Map: the parts of each recording to score."""

import math
from collections.abc import Iterator
from pathlib import Path

from eigenturn.errors import blaming
from eigenturn.formats.text import records
from eigenturn.turns import Region


def entries(path: Path) -> Iterator[tuple[str, str, Region]]:
    """Each line's place, recording and region."""
    for place, fields in records(path):
        with blaming(place, ValueError):
            if len(fields) != 4:
                raise ValueError(
                    f"expected a recording, a channel, a start and an end; found {len(fields)} fields"
                )
            start, end = float(fields[2]), float(fields[3])
            if not 0 <= start <= end < math.inf:
                raise ValueError(f"start {fields[2]} and end {fields[3]} must be seconds, 0 <= start <= end")
        yield place, fields[0], (start, end)
