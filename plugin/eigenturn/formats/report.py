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
from eigenturn.formats.report_data import editor_data
from eigenturn.numeric.arrays import TINY
from eigenturn.turns import Seconds

if TYPE_CHECKING:
    from eigenturn.result import Diarization, Projection

TEMPLATES = Path(__file__).parent / "templates"
LONGEST_EMBEDDED = 3 * 3600  # seconds; browsers choke on more
SMALL_ERROR, LARGE_ERROR = 0.03, 0.1  # shares of the speech
SURE_COUNT, UNSURE_COUNT = 0.9, 0.5  # probabilities


def report_page(result: "Diarization", is_indexed: bool = False) -> str:
    """`is_indexed` says that it will lie in an output folder, so that it can link to the index."""
    tone, headline = _verdict(result)
    return _template("report.html").render(
        result=result,
        speakers=result.speakers,
        conversation=result.conversation,
        tone=tone,
        headline=headline,
        data=editor_data(result),
        modules=_modules(),
        is_indexed=is_indexed,
        is_embedded=result.duration <= LONGEST_EMBEDDED,
        plots=result.projection and _plots(result.projection),
        audio=result.source and _audio_address(result.source, result.channels.used, result.duration),
    )


def index_page(rows: Sequence[Mapping[str, Any]]) -> str:
    return _template("index.html").render(rows=rows)


def _verdict(result: "Diarization") -> tuple[str, str]:
    """A tone and a headline. The best needs all three estimates: each is blind to some faults."""
    confidence = result.confidence
    error, missed, count = confidence.expected_error, confidence.expected_missed, confidence.count_probability
    worst = max(error or 0, missed or 0)
    if not result.turns:
        return "poor" if confidence.doubts else "fair", "No speech was found"
    if confidence.doubts or worst > LARGE_ERROR or (count is not None and count < UNSURE_COUNT):
        return "poor", "Uncertain: check it before you rely on it"
    if error is None:
        return "fair", "Not judged: check it before you rely on it"
    if worst < SMALL_ERROR and missed is not None and count is not None and count >= SURE_COUNT:
        return "good", "Likely right"
    return "fair", "Probably right for the most part"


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
    return _data_address("audio/mpeg", content.getvalue())


@cache
def _modules() -> dict[str, str]:
    """The address of each script, for an import map: by it they import each other within the one page."""
    scripts = sorted(TEMPLATES.glob("scripts/*.js"))
    return {path.stem: _data_address("text/javascript", path.read_bytes()) for path in scripts}


def _data_address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _link(path: str) -> str:
    return "./" + quote(os.fsencode(path))


def _clock(seconds: Seconds) -> str:
    minutes, whole = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{whole:02}" if minutes >= 60 else f"{minutes}:{whole:02}"


def _span(seconds: Seconds) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else _clock(seconds)


def _percent(share: float) -> str:
    if share < 0.01:
        return "under 1%"
    return "over 99%" if share > 0.99 else f"{share:.0%}"


def _sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:]}."


@cache
def _template(name: str) -> Any:
    import jinja2  # only reports need it, and it is slow to import

    loader = jinja2.FileSystemLoader(TEMPLATES)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "clock": _clock,
        "link": _link,
        "percent": _percent,
        "ratio": "{:.2f}".format,
        "sentence": _sentence,
        "span": _span,
    }
    environment.globals["source"] = cache(lambda name: (TEMPLATES / name).read_text("utf-8"))
    return environment.get_template(name)
