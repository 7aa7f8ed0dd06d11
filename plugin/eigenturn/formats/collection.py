"""Reading a set of recordings' turns, to compare with another set."""

from pathlib import Path

from eigenturn.audio.media import files_below
from eigenturn.errors import EigenturnError
from eigenturn.formats import rttm
from eigenturn.turns import Turn


def read_collection(path: Path) -> dict[str, list[Turn]]:
    """Turns by recording, from an RTTM file or a folder of them.

    In a folder, a file with one recording or none goes by its own name and place.
    """
    if not path.is_dir():
        return rttm.read(path) or {rttm.field(path.stem): []}
    collection: dict[str, list[Turn]] = {}
    for file in files_below(path, frozenset({".rttm"})):
        recordings = rttm.read(file)
        if len(recordings) < 2:
            name = rttm.field(file.relative_to(path).with_suffix("").as_posix())
            recordings = {name: next(iter(recordings.values()), [])}
        if repeated := collection.keys() & recordings.keys():
            raise EigenturnError(f"{file}: recording {min(repeated)} is in another file too")
        collection |= recordings
    if not collection:
        raise EigenturnError(f"{path}: the folder holds no RTTM files")
    return collection
