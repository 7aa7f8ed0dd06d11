"""What lies where in an output folder."""

import re
import sys
from pathlib import Path

from eigenturn.batch.inputs import Recording
from eigenturn.formats.outputs import REJECTED

SUMMARY, SPEAKERS, INDEX = Path("summary.csv"), Path("summary-speakers.csv"), Path("index.html")
PEOPLE = Path("summary-people.csv")
WINDOWS_DEVICE = re.compile(
    r"^(con|prn|aux|nul|conin\$|conout\$|com[1-9¹²³]|lpt[1-9¹²³])(?= *(\.|$))", re.IGNORECASE
)


def output_name(recording: Recording, ending: str) -> Path:
    """Results mirror the recordings' folders, but keep off the names that have another use."""
    parts = list(recording.name.parts)
    if len(parts) > 1 and parts[0].lower().rstrip("~") == REJECTED.name:
        parts[0] += "~"
    if len(parts) == 1 and f"{parts[0]}{ending}".lower() in (
        SUMMARY.name,
        SPEAKERS.name,
        PEOPLE.name,
        INDEX.name,
    ):
        parts[0] += recording.path.suffix or "~"
    if sys.platform == "win32":
        parts = [WINDOWS_DEVICE.sub(r"\1~", part) for part in parts]
    return Path(f"{Path(*parts)}{ending}")
