"""Finding recordings in folders."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from eigenturn.audio.headerless import HEADERLESS
from eigenturn.errors import EigenturnError

SOUND = (
    ".3ga .aac .ac3 .act .adts .aif .aifc .aiff .amr .ape .au .awb .bwf .caf .ds2 .dsf .dss .dts .eac3 .ec3 "
    ".f4a .flac .lbc .m2a .m4a .m4b .m4r .mka .mp1 .mp2 .mp3 .mpa .mpc .mpga .nist .oga .ogg .oma .opus .qcp "
    ".ra .rf64 .shn .snd .sox .sph .spx .tak .tta .voc .w64 .wav .wav49 .wave .weba .wma .wv"
)
VIDEO = (
    ".3g2 .3gp .3gpp .asf .avi .dav .dv .f4v .flv .m2t .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .nut "
    ".ogm .ogv .ogx .qt .rm .rmvb .ts .vob .webm .wmv .wtv"
)
ENDINGS = frozenset([*SOUND.split(), *VIDEO.split(), *HEADERLESS])
# Our own outputs, and the references and transcripts that are kept beside recordings.
COMPANIONS = frozenset([".csv", ".html", ".json", ".rttm", ".srt", ".textgrid", ".txt", ".uem", ".vtt"])
MOST_KINDS_NAMED = 8


def files_below(folder: Path, endings: frozenset[str] = ENDINGS, leave_out: Path | None = None) -> list[Path]:
    """The audio and video files at any depth, sorted. Nothing in `leave_out`, an output folder, is one."""
    found = (path for path in _walk(folder, leave_out) if path.suffix.lower() in endings)
    return sorted(path for path in found if not _is_special(path))


def passed_over(folder: Path, leave_out: Path | None = None) -> str | None:
    """One line on what `files_below` leaves out, if any of it could be taken for a recording."""
    kinds: dict[str, list[Path]] = {}
    for path in _walk(folder, leave_out):
        ending = path.suffix.lower()
        if _is_special(path):
            kinds.setdefault("pipes or devices", []).append(path)
        elif ending not in ENDINGS and ending not in COMPANIONS:
            kinds.setdefault(ending or "without an ending", []).append(path)
    if not kinds:
        return None
    counts = Counter({kind: len(paths) for kind, paths in sorted(kinds.items())})
    named = [
        str(kinds[kind][0].relative_to(folder)) if count == 1 else f"{count} {kind}"
        for kind, count in counts.most_common(MOST_KINDS_NAMED)
    ]
    listing = ", ".join(named) + (" and others" if len(counts) > len(named) else "")
    return f"{folder}: passed over {counts.total()} file(s): {listing}. To try one, name it as an input"


def _walk(folder: Path, leave_out: Path | None = None) -> Iterator[Path]:
    """Links to folders are followed. Hidden files, such as macOS's `._*`, and hidden folders are left out."""

    def refuse(error: OSError) -> None:
        raise EigenturnError(f"{error.filename}: {error.strerror}")

    if not folder.is_dir():
        return
    seen = {os.path.realpath(path) for path in (folder, leave_out or folder)}
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = {
            os.path.realpath(Path(parent, name)): name
            for name in sorted(folders, reverse=True)
            if name[0] != "."
        }
        folders[:] = sorted(name for path, name in real.items() if path not in seen)
        seen.update(real)
        yield from (Path(parent, name) for name in files if name[0] != ".")


def _is_special(path: Path) -> bool:
    """Reading a named pipe would wait for ever. A broken link is kept, to fail by name."""
    return not os.path.isfile(path) and os.path.exists(path)
