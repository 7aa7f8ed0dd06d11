"""The user's own turns for each recording: speech regions, or another system's output."""

from pathlib import Path

from eigenturn.formats import rttm
from eigenturn.turns import Turn


class RttmFiles:
    """One RTTM file for any number of recordings, or a folder with `<name>.rttm` for each."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._shared = None if path.is_dir() else rttm.read(path)

    def turns(self, uri: str, subfolder: Path = Path()) -> list[Turn]:
        """`subfolder` is the recording's place in its own folder, which the RTTM folder may mirror."""
        path, recordings = self._path, self._shared
        if recordings is None:
            path = (path / subfolder if (path / subfolder).is_dir() else path) / f"{uri}.rttm"
            recordings = rttm.read(path)
        return rttm.turns_for(uri, recordings, path)
