"""Finding recordings in folders."""

from pathlib import Path

ENDINGS = frozenset(
    ".3gp .aac .ac3 .aif .aifc .aiff .amr .au .avi .caf .flac .flv .gsm .m4a .m4b .m4v .mka .mkv .mov "  # noqa: SIM905
    ".mp2 .mp3 .mp4 .mpeg .mpg .mts .oga .ogg .ogv .opus .sph .spx .w64 .wav .wave .webm .wma .wmv".split()
)


def files_below(folder: Path, endings: frozenset[str] = ENDINGS, leave_out: Path | None = None) -> list[Path]:
    """The audio and video files at any depth, sorted. Hidden ones, such as macOS's `._*`, are not.

    Nor is anything in `leave_out`, an output folder that lies inside.
    """
    skipped = leave_out.resolve() if leave_out and folder.resolve() in leave_out.resolve().parents else None
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in endings
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not (skipped and skipped in path.parent.resolve().joinpath(path.name).parents)
    )
