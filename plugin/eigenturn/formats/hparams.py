"""A hyperpyyaml file as it is written: its keys, references and lines. Nothing in it is run."""

from collections.abc import Iterator
from itertools import pairwise

import yaml


class Outline:
    def __init__(self, text: str) -> None:
        self._text = text
        root = yaml.compose(text, yaml.SafeLoader)
        self._entries = root.value if isinstance(root, yaml.MappingNode) else []

    def keys_and_lines(self) -> list[tuple[str, int]]:
        """The top-level keys in order, repeats included."""
        return [(str(key.value), _line(key)) for key, _ in self._entries]

    def referred_to(self) -> set[str]:
        """The top-level keys in references such as `<key>`, `<key.attribute>` and `<key[item]>`."""
        references = [node.value for node, _ in self._nodes() if node.tag in ("!ref", "!copy")]
        targets = [part.partition(">")[0] for text in references for part in text.split("<")[1:]]
        return {target.partition(".")[0].partition("[")[0] for target in targets}

    def line_of(self, word: str) -> int | None:
        """Where `word` is a key or, failing that, first stands in a tag or a value."""
        keys = [node for node, is_key in self._nodes() if is_key and node.value == word]
        others = [
            node
            for node, _ in self._nodes()
            if word in node.tag or (isinstance(node, yaml.ScalarNode) and word in node.value)
        ]
        return next(map(_line, keys + others), None)

    def entries(self) -> dict[str, str]:
        """Each top-level key's value as it is written."""
        spans = {key.value: (key.end_mark.index, value.end_mark.index) for key, value in self._entries}
        return {key: self._text[start:end].partition(":")[2] for key, (start, end) in spans.items()}

    def sources(self) -> dict[str, str]:
        """Each top-level key's value on one line, without comments."""
        starts = {key.start_mark.index: key.value for key, _ in self._entries}
        tokens = [t for t in yaml.scan(self._text) if t.end_mark.index > t.start_mark.index]
        parts: dict[str, list[str]] = {}
        for token, following in pairwise([*tokens, tokens[-1]]):
            start, end = token.start_mark.index, token.end_mark.index
            if start in starts:
                own = parts[starts[start]] = []
            own.append(self._text[start:end] + (" " if following.start_mark.index > end else ""))
        # An entry's first two tokens are its key and the colon.
        return {key: " ".join("".join(own[2:]).split()) for key, own in parts.items()}

    def _nodes(self) -> Iterator[tuple[yaml.Node, bool]]:
        """In the file's order, each with whether it is a key."""
        return _descendants(yaml.MappingNode("", self._entries))


def _descendants(node: yaml.Node) -> Iterator[tuple[yaml.Node, bool]]:
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield key, True
            yield value, False
            yield from _descendants(value)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield item, False
            yield from _descendants(item)


def _line(node: yaml.Node) -> int:
    return node.start_mark.line + 1
