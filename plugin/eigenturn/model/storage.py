"""Nested dataclasses as a safetensors file, under names that a schema gives them.

Each array and setting is stored under its dotted path, and each part has the setting `kind`.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors
import safetensors.numpy

from eigenturn.formats.files import write_atomically

METADATA_KEY = "eigenturn"
SEQUENCE = "sequence"  # the kind of a tuple of parts or arrays, whose entries are numbered from 0

Tree: TypeAlias = dict[str, Any]
"""A part as plain data: its kind, and its entries, which are arrays, JSON values or further trees."""


class UnknownPartError(Exception):
    """The file has a kind or an entry that the schema lacks."""


class Kind:
    """A class, and its entries in the file: `entry`, or `entry="field"` where the field has another name."""

    def __init__(self, cls: type, /, *entries: str, **renamed: str) -> None:
        self.cls = cls
        self.fields = {entry: entry for entry in entries} | renamed
        if differing := {field.name for field in fields(cls)} ^ set(self.fields.values()):
            raise TypeError(f"the model file's schema and {cls.__name__} differ in {sorted(differing)}")


Schema: TypeAlias = Mapping[str, Kind]


def to_tree(value: Any, schema: Schema) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, np.ndarray | str | int | float):
        return value
    if isinstance(value, tuple | list):
        items = [to_tree(item, schema) for item in value]
        if any(isinstance(item, dict | np.ndarray) for item in items):
            return {"kind": SEQUENCE} | {str(index): item for index, item in enumerate(items)}
        return items
    for name, kind in schema.items():
        if type(value) is kind.cls:
            entries = {entry: to_tree(getattr(value, field), schema) for entry, field in kind.fields.items()}
            return {"kind": name} | entries
    raise TypeError(f"the model file's schema has no kind for {type(value).__name__}")


def from_tree(value: Any, schema: Schema) -> Any:
    """An entry that the tree lacks gets its field's default."""
    if isinstance(value, list):
        return tuple(from_tree(item, schema) for item in value)
    if not isinstance(value, dict):
        return value
    name = value["kind"]
    entries = {entry: from_tree(item, schema) for entry, item in value.items() if entry != "kind"}
    if name == SEQUENCE:
        return tuple(entries[str(index)] for index in range(len(entries)))
    if name not in schema:
        raise UnknownPartError(name)
    kind = schema[name]
    if unknown := sorted(entries.keys() - kind.fields.keys()):
        raise UnknownPartError(f"{name}.{unknown[0]}")
    return kind.cls(**{kind.fields[entry]: item for entry, item in entries.items()})


def write(path: Path, version: int, tree: Tree) -> None:
    leaves = flatten(tree)
    arrays = {name: _compact(leaf) for name, leaf in leaves.items() if isinstance(leaf, np.ndarray)}
    settings = {name: leaf for name, leaf in leaves.items() if name not in arrays}
    header = json.dumps({"format_version": version, "settings": settings})
    write_atomically(path, safetensors.numpy.save(arrays, metadata={METADATA_KEY: header}))


def read_version(path: Path) -> int:
    """The one thing that every format, past or future, has in the same place."""
    with safetensors.safe_open(path, framework="numpy") as file:
        return int(_header(file)["format_version"])


def read(path: Path) -> Tree:
    """Every array comes as float32."""
    with safetensors.safe_open(path, framework="numpy") as file:
        names = file.keys()
        arrays = {name: file.get_tensor(name).astype(np.float32) for name in names}
        return nest(_header(file)["settings"] | arrays)


def _header(file: Any) -> dict[str, Any]:
    return json.loads((file.metadata() or {})[METADATA_KEY])


def _compact(array: np.ndarray) -> np.ndarray:
    """As float16 where that loses nothing, so training chooses by rounding, and tests what will ship."""
    single = np.asarray(array, np.float32, order="C")
    with np.errstate(over="ignore"):
        half = single.astype(np.float16)
    return half if np.array_equal(half, single) else single


def digest(tree: Tree) -> str:
    """The same for a part and for what its file gives back, on any machine."""
    hashed = hashlib.blake2b(digest_size=8)
    for name, leaf in sorted(flatten(tree).items()):
        content = leaf.astype("<f4").tobytes() if isinstance(leaf, np.ndarray) else json.dumps(leaf).encode()
        hashed.update(name.encode() + content)
    return hashed.hexdigest()


def flatten(tree: Tree, prefix: str = "") -> dict[str, Any]:
    leaves: dict[str, Any] = {}
    for entry, value in tree.items():
        leaves |= flatten(value, f"{prefix}{entry}.") if isinstance(value, dict) else {prefix + entry: value}
    return leaves


def nest(leaves: Mapping[str, Any]) -> Tree:
    tree: Tree = {}
    for name, leaf in leaves.items():
        *parents, entry = name.split(".")
        part = tree
        for parent in parents:
            part = part.setdefault(parent, {})
        part[entry] = leaf
    return tree
