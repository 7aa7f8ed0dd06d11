"""The one file in which `--link` keeps voice data: each recording's result, and who its speakers are."""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenturn.errors import EigenturnError, blaming
from eigenturn.identity.people import Appearance, Person
from eigenturn.result import ChannelUse, Confidence, Diarization, Doubt, Projection
from eigenturn.turns import Turn

FILE_NAME = "voice-data.sqlite"
FORMAT_VERSION = 1
SAME_SPEECH = 0.95  # the cosine from which a speaker of a recording that is done again is the earlier one
CLASSES = {cls.__name__: cls for cls in (Diarization, Turn, Confidence, Doubt, Projection, ChannelUse)}
TABLES = f"""
    PRAGMA synchronous = OFF;  -- it still survives a kill, and does not wait for the disk at each recording
    PRAGMA secure_delete = ON;
    PRAGMA user_version = {FORMAT_VERSION};
    CREATE TABLE IF NOT EXISTS results (recording TEXT PRIMARY KEY, fingerprint TEXT, result BLOB);
    CREATE TABLE IF NOT EXISTS speakers (
        recording TEXT, position INTEGER, model TEXT, speaker TEXT, seconds REAL, embedding BLOB,
        is_known INTEGER, number INTEGER, person TEXT, label TEXT, PRIMARY KEY (recording, position)
    );
"""
APPEARANCES = """
    SELECT recording, speaker, seconds, embedding, is_known, number FROM speakers WHERE model = ?
"""


class VoiceStore:
    """It shows only the speakers of one `model`. A `label` is what a speaker's results call them."""

    def __init__(self, database: sqlite3.Connection, model: str) -> None:
        self._database, self._model = database, model

    def has(self, recording: str, fingerprint: str) -> bool:
        query = "SELECT 1 FROM results WHERE recording = ? AND fingerprint = ?"
        return bool(self._database.execute(query, (recording, fingerprint)).fetchall())

    def put(self, recording: str, fingerprint: str, result: bytes, speakers: Sequence[Appearance]) -> None:
        earlier = self._appearances("AND recording = ?", recording)
        rows = [
            {"position": position, "model": self._model}
            | {field.name: getattr(own, field.name) for field in fields(own)}
            | {"embedding": None if own.embedding is None else own.embedding.astype("<f4").tobytes()}
            | {"number": _earlier_number(own, earlier)}
            for position, own in enumerate(speakers)
        ]
        with self._database:
            self._database.execute("REPLACE INTO results VALUES (?, ?, ?)", (recording, fingerprint, result))
            self._database.execute("DELETE FROM speakers WHERE recording = ?", (recording,))
            self._database.executemany(
                "INSERT INTO speakers VALUES (:recording, :position, :model, :speaker, :seconds, :embedding, "
                ":is_known, :number, NULL, NULL)",
                rows,
            )

    def keep_only(self, recordings: Collection[str]) -> None:
        gone = [
            row for row in self._database.execute("SELECT recording FROM results") if row[0] not in recordings
        ]
        with self._database:
            self._database.executemany("DELETE FROM results WHERE recording = ?", gone)
            self._database.executemany("DELETE FROM speakers WHERE recording = ?", gone)

    def appearances(self) -> list[Appearance]:
        """In an order that does not depend on when each was stored."""
        return self._appearances("ORDER BY recording, position")

    def highest_number(self) -> int:
        return self._database.execute("SELECT max(number) FROM speakers").fetchone()[0] or 0

    def assign(
        self, speakers: Sequence[Appearance], people: Sequence[Person], rewritten: Collection[str]
    ) -> None:
        """Only the speakers of the recordings that will be `rewritten` get new labels."""
        with self._database:
            self._database.executemany(
                "UPDATE speakers SET number = coalesce(?, number), person = ?, label = coalesce(?, label) "
                "WHERE recording = ? AND speaker = ?",
                (
                    (
                        person.number,
                        person.label,
                        own.label(person) if own.recording in rewritten else None,
                        own.recording,
                        own.speaker,
                    )
                    for own, person in zip(speakers, people, strict=True)
                ),
            )

    def linked_result(self, recording: str) -> Diarization:
        (stored,) = self._database.execute("SELECT result FROM results WHERE recording = ?", (recording,))
        labels = self._database.execute(
            "SELECT speaker, label FROM speakers WHERE recording = ?", (recording,)
        )
        return decode(stored[0]).renamed(dict(labels))

    def table(self) -> list[tuple[str, str, str, float]]:
        """Each speaker's person, recording, label and seconds."""
        query = "SELECT person, recording, label, seconds FROM speakers WHERE label NOT NULL ORDER BY 1, 2, 3"
        return self._database.execute(query).fetchall()

    def _appearances(self, clause: str, *values: str) -> list[Appearance]:
        rows = self._database.execute(APPEARANCES + clause, (self._model, *values))
        return [
            Appearance(recording, speaker, seconds, blob and np.frombuffer(blob, "<f4"), bool(known), number)
            for recording, speaker, seconds, blob, known, number in rows
        ]


@contextmanager
def open_store(folder: Path, model: str) -> Iterator[VoiceStore]:
    path = folder / FILE_NAME
    with blaming(path, sqlite3.Error, zlib.error), closing(sqlite3.connect(path)) as database:
        if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
            raise EigenturnError(
                f"{path}: a later release of eigenturn wrote it; upgrade, or write elsewhere"
            )
        database.executescript(TABLES)
        yield VoiceStore(database, model)


def _earlier_number(speaker: Appearance, earlier: Sequence[Appearance]) -> int | None:
    for own in earlier:
        if speaker.embedding is None or own.embedding is None:
            if (speaker.speaker, speaker.seconds) == (own.speaker, own.seconds):
                return own.number
        elif speaker.embedding @ own.embedding > SAME_SPEECH:
            return own.number
    return None


def encode(result: Diarization) -> bytes:
    """All that the writers need, less its path. It is JSON and not a pickle, since folders get shared."""
    return zlib.compress(json.dumps(_plain(replace(result, source=None))).encode())


def decode(content: bytes) -> Diarization:
    return _built(json.loads(zlib.decompress(content)))


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        parts = {name: _plain(part) for name, part in vars(value).items() if not callable(part)}
        return {"class": type(value).__name__, "fields": parts}
    if isinstance(value, dict):
        return {"items": _plain(tuple(value.items()))}
    if isinstance(value, np.ndarray):
        return {"array": value.tolist(), "type": value.dtype.name}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value


def _built(value: Any) -> Any:
    match value:
        case {"class": name, "fields": parts}:
            return CLASSES[name](**{field: _built(part) for field, part in parts.items()})
        case {"items": items}:
            return dict(_built(items))
        case {"array": numbers, "type": kind}:
            return np.array(numbers, kind)
        case list():
            return tuple(map(_built, value))
    return value
