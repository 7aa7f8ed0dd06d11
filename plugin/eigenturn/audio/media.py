"""Finding recordings in folders."""

import os
from pathlib import Path

from eigenturn.errors import EigenturnError

ENDINGS = frozenset(
    ".3g2 .3gp .aac .ac3 .aif .aifc .aiff .amr .au .avi .awb .caf .flac .flv .gsm .m4a .m4b .m4v "  # noqa: SIM905
    ".mka .mkv .mov .mp2 .mp3 .mp4 .mpeg .mpg .mts .oga .ogg .ogv .opus .sph .spx .w64 "
    ".wav .wave .webm .wma .wmv".split()
)


def files_below(folder: Path, endings: frozenset[str] = ENDINGS, leave_out: Path | None = None) -> list[Path]:
    """The audio and video files at any depth, sorted. Hidden ones, such as macOS's `._*`, are not.

    Nor is anything in `leave_out`, an output folder that lies inside. Links to folders are followed.
    """

    def refuse(error: OSError) -> None:
        raise EigenturnError(f"{error.filename}: {error.strerror}")

    found, seen = [], {os.path.realpath(path) for path in (folder, leave_out or folder)}
    for parent, folders, files in (
        os.walk(folder, onerror=refuse, followlinks=True) if folder.is_dir() else ()
    ):
        real = {
            os.path.realpath(Path(parent, name)): name
            for name in sorted(folders, reverse=True)
            if name[0] != "."
        }
        folders[:] = sorted(name for path, name in real.items() if path not in seen)
        seen.update(real)
        found += [Path(parent, x) for x in files if x[0] != "." and os.path.splitext(x)[1].lower() in endings]
    return sorted(found)
