"""JSON that can gain speakers in place, so that its layout, escapes and digits stay as they were."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

from eigenturn.errors import EigenturnError, blaming
from eigenturn.turns import is_numbered

Entry: TypeAlias = dict[str, Any]

START = re.compile(r"\ufeff?\s*+(?:\{|\[\s*+[\[{\]])")
VALUE = re.compile(r"[^\s\ufeff]")
STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
# Strings are matched so that the braces inside them are passed over.
TOKEN = re.compile(rf'"speaker"\s*:\s*(?P<label>null|{STRING})|{STRING}|[{{}}]')
FIRST_KEY = re.compile(rf"\{{(?P<indent>\s*){STRING}(?P<colon>\s*:\s*)")


def looks_like_json(text: str) -> bool:
    return START.match(text) is not None


class JsonSource:
    """`values` has one item, or one a line for JSON Lines."""

    def __init__(self, text: str, path: Path) -> None:
        self.values: list[Any] = []
        self._text = text
        self._objects: list[Entry] = []  # in the order in which they close

        # Not strict, since whisper.cpp leaves control characters unescaped.
        decoder = json.JSONDecoder(object_hook=self._remember, strict=False)
        position = 0
        with blaming(path, ValueError):
            while start := VALUE.search(text, position):
                try:
                    value, position = decoder.raw_decode(text, start.start())
                except RecursionError as error:
                    raise EigenturnError(f"{path}: nested too deeply to be a transcript") from error
                self.values.append(value)

    def with_speakers(self, speakers: Iterable[tuple[Entry, str | None]]) -> str:
        """The text, in which each of these objects has a `speaker`. A name stays, but a number may not."""
        by_id = {id(entry): speaker for entry, speaker in speakers if speaker}
        edits = []
        for entry, (opening, closing, label) in zip(self._objects, self._places(), strict=True):
            if id(entry) not in by_id:
                continue
            name = json.dumps(by_id[id(entry)])
            if label:
                old = entry["speaker"]
                if not old or (is_numbered(str(old)) and old != by_id[id(entry)]):
                    edits.append((*label, name))
            elif "speaker" not in entry and (style := FIRST_KEY.match(self._text, opening)):
                place = closing
                while self._text[place - 1].isspace():
                    place -= 1
                space = style["indent"] or style["colon"].partition(":")[2]
                edits.append((place, place, f',{space}"speaker"{style["colon"]}{name}'))

        spliced = []
        copied = 0
        for first, stop, new in sorted(edits):
            spliced += [self._text[copied:first], new]
            copied = stop
        return "".join([*spliced, self._text[copied:]])

    def _remember(self, entry: Entry) -> Entry:
        self._objects.append(entry)
        return entry

    def _places(self) -> Iterator[tuple[int, int, tuple[int, int] | None]]:
        """Each object's braces, and the span of its `speaker` if text or null, as the objects close."""
        openings: list[int] = []
        labels = {}
        for token in TOKEN.finditer(self._text):
            if token["label"]:
                labels[openings[-1]] = token.span("label")
            elif token[0] == "{":
                openings.append(token.start())
            elif token[0] == "}":
                opening = openings.pop()
                yield opening, token.start(), labels.get(opening)
