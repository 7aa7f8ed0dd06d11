"""Filling a folder with an export: the batch, and then the manifests of all that the folder holds."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from eigenturn.batch.folder import fill_folder
from eigenturn.batch.linking import fill_linked
from eigenturn.batch.opening import PathLike, Reporter, open_batch
from eigenturn.batch.state import Record
from eigenturn.errors import EigenturnError, chosen
from eigenturn.exporting import manifests
from eigenturn.exporting.cutting import CLIPS, ENDING, TRACKS, Cutting
from eigenturn.exporting.manifests import WRITERS, Files, Manifest
from eigenturn.exporting.segments import Segment, is_plain, read_listing
from eigenturn.exporting.selection import Selection
from eigenturn.formats.outputs import OutputFolder
from eigenturn.turns import Seconds


def export(
    inputs: PathLike | Iterable[PathLike],
    output_dir: PathLike,
    *,
    formats: str | Iterable[str] = tuple(Manifest),
    clips: bool = False,
    tracks: bool = False,
    min_purity: float = Selection.min_purity,
    min_confidence: float | None = None,
    min_duration: Seconds = Selection.min_duration,
    max_duration: Seconds = Selection.max_duration,
    shared_names: bool = False,
    link: bool = False,
    overwrite: bool = False,
    reporter: Reporter | None = None,
    **options: Any,
) -> list[Segment]:
    """Cut recordings into segments of one speaker each, and write manifests of them.

    Args:
        inputs: Audio or video files, or folders of them.
        output_dir: Where to write. A folder that holds an earlier export is brought up to date.
        formats: Which of lhotse, nemo, kaldi and speechbrain to write.
        clips: Write each segment to a file, in a Hugging Face audio folder.
        tracks: Write a file of each speaker, as long as the recording.
        min_purity: The least chance that a segment holds nobody else.
        min_confidence: The least chance that its speaker is right. By default, given `turns` are trusted.
        min_duration: The shortest segment, in seconds.
        max_duration: The longest. Longer speech is split at its pauses.
        shared_names: A name in hints or given turns is one person in all the recordings.
        link: Find who is in several recordings, and give them one ID. It stores voice data in the folder.
        overwrite: Redo every recording, and replace files that eigenturn did not write.
        reporter: Where messages go, in place of Python's warnings.
        options: `jobs`, `scheduler`, and those of `diarize`. Turns, hints and speech come from files.

    Returns:
        The segments of the whole folder.

    Raises:
        EigenturnError: An option cannot be used; or a recording failed, and the others have been done.
    """
    paths = list(map(Path, [inputs] if isinstance(inputs, str | os.PathLike) else inputs))
    root = Path(os.path.abspath(output_dir))
    if not is_plain(root):
        raise EigenturnError(f"{root}: a manifest cannot name a folder with a `|` or a control character")
    if inside := [path for path in paths if path.resolve().is_relative_to(root.resolve()) and path.is_dir()]:
        raise EigenturnError(f"{output_dir}: holds the input {inside[0]}; export to a folder of its own")
    if min_confidence is None:
        min_confidence = 0 if options.get("turns") else Selection.min_confidence
    selection = Selection(min_purity, min_confidence, min_duration, max_duration)
    wanted = chosen(Manifest, formats)
    reporter = reporter or Reporter()

    # What an earlier run wrote is kept up to date, and not left to go stale or taken away.
    folder = OutputFolder(Path(output_dir), overwrite)
    wanted += [own for own in Manifest if any(map(folder.is_ours, WRITERS[own]([])))]
    clips = clips or _holds_our_audio(folder, CLIPS)
    tracks = tracks or _holds_our_audio(folder, TRACKS)
    segments: list[Segment] = []

    def pages(records: Sequence[Record]) -> Files:
        segments.extend(_listed(records, root))
        files = manifests.table(segments)
        for manifest in set(wanted):
            files |= WRITERS[manifest](segments)
        if clips:
            files[CLIPS / "metadata.jsonl"] = manifests.audio_folder(segments, root / CLIPS)
        return files

    cutting = Cutting(selection, clips, tracks, shared_names, folder.drafts.absolute())
    with open_batch(paths, reporter, cutting, leave_out=root, **options) as (batch, rows):
        fill = fill_linked if link else fill_folder
        fill(batch, rows, folder, reporter.say, pages)
    return segments


def _holds_our_audio(folder: OutputFolder, name: Path) -> bool:
    return any(folder.is_ours(path.relative_to(folder.path)) for path in (folder.path / name).glob("*/*.wav"))


def _listed(records: Sequence[Record], root: Path) -> list[Segment]:
    listings = [record for record in records if record.content and record.output.suffix == ENDING]
    for id, uses in Counter(record.id for record in listings).most_common(1):
        if uses > 1:
            raise EigenturnError(f"{root}: two recordings here have the ID {id}; export them in one run")
    return [segment for record in listings for segment in read_listing(root / record.location, root)]
