"""Self-contained HTML pages: a report on one recording, and the index of a batch."""

import base64
import io
import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import av
import numpy as np

from eigenturn.audio import Microphones, open_audio
from eigenturn.audio.samples import as_frame
from eigenturn.numeric.arrays import TINY
from eigenturn.turns import Seconds

if TYPE_CHECKING:
    from eigenturn.result import Diarization, Projection

LOW_CONFIDENCE = 0.8  # of a turn
LONGEST_EMBEDDED = 3 * 3600  # seconds; browsers choke on more
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#7a5cc7", "#b8860b", "#56b4e9", "#6b6b6b")


def report_page(result: "Diarization") -> str:
    talk = dict.fromkeys(result.speakers, 0.0)
    for turn in result.turns:
        talk[turn.speaker] += turn.duration
    return _template("report.html").render(
        **result.to_dict(),
        talk=talk,
        colours={speaker: COLOURS[index % len(COLOURS)] for index, speaker in enumerate(talk)},
        uncertain=[t for t in result.turns if t.confidence is not None and t.confidence < LOW_CONFIDENCE],
        low_confidence=LOW_CONFIDENCE,
        is_embedded=result.duration <= LONGEST_EMBEDDED,
        plots=result.projection and _plots(result.projection),
        audio=result.source and _audio_address(result.source, result.channels.used, result.duration),
    )


def index_page(rows: Sequence[Mapping[str, Any]]) -> str:
    return _template("index.html").render(rows=rows)


def _plots(projection: "Projection") -> dict[str, Any]:
    """Bar heights and dot positions, from 0 to 1."""
    bars = (projection.eigenvalues / projection.eigenvalues[0]).clip(0)
    dots = (projection.points - projection.points.min(0)) / (np.ptp(projection.points, axis=0) + TINY)
    return {
        "bars": bars.astype(float).round(3).tolist(),
        "dots": list(zip(*dots.T.tolist(), projection.speakers, strict=True)),
    }


def _audio_address(source: Path | Microphones, channels: Sequence[int], duration: Seconds) -> str | None:
    """These channels as MP3 at a constant bit rate, which every browser plays and seeks in exactly."""
    if duration > LONGEST_EMBEDDED:
        # The folders above it are nobody else's business.
        return _link(source.name) if isinstance(source, Path) else None
    content = io.BytesIO()
    with open_audio(source) as audio, av.open(content, "w", "mp3") as container:
        rate = 8000 if audio.rate <= 8000 else 16000
        stream: Any = container.add_stream(
            "libmp3lame", rate, {"compression_level": "9", "b": str(rate + 8000)}, layout="mono"
        )
        for block in audio.only(channels).blocks(rate):
            container.mux(stream.encode(as_frame(block.clip(-1, 1), rate)))
        container.mux(stream.encode(None))
    return "data:audio/mpeg;base64," + base64.b64encode(content.getvalue()).decode()


def _link(path: str) -> str:
    return "./" + quote(os.fsencode(path))


def _clock(seconds: Seconds) -> str:
    minutes, whole = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{whole:02}" if minutes >= 60 else f"{minutes}:{whole:02}"


@cache
def _template(name: str) -> Any:
    import jinja2  # only reports need it, and it is slow to import

    loader = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"clock": _clock, "link": _link}
    return environment.get_template(name)
