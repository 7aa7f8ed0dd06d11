"""Named features, and the classifiers that take them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self, TypeAlias

import numpy as np

from eigenturn.errors import EigenturnError
from eigenturn.numeric.arrays import Bools, Floats, Ints

Columns: TypeAlias = Mapping[str, Floats | Bools | float]
"""For each feature, a value for every row, or one value for all of them."""


@dataclass(frozen=True)
class FeatureTable:
    """`values` is (n_rows, n_features).

    A trained model stores the names that it takes, so features can be added and reordered freely.
    A feature whose definition changes needs a new name.
    """

    names: tuple[str, ...]
    values: Floats

    @classmethod
    def of(cls, n_rows: int, columns: Columns) -> Self:
        values = np.empty((n_rows, len(columns)))
        for index, column in enumerate(columns.values()):
            values[:, index] = column
        return cls(tuple(columns), values)

    @classmethod
    def concatenate(cls, tables: Sequence[Self]) -> Self:
        names = tables[0].names
        return cls(names, np.concatenate([table.select(names) for table in tables]))

    def __getitem__(self, name: str) -> Floats:
        return self.select([name])[:, 0]

    def rows(self, picked: Ints) -> Self:
        return type(self)(self.names, self.values[picked])

    def select(self, names: Sequence[str]) -> Floats:
        """(n_rows, len(names))."""
        if names == self.names:
            return self.values
        check_features(names, self.names)
        return self.values.take([self.names.index(name) for name in names], axis=1)


def check_features(wanted: Sequence[str], known: Collection[str]) -> None:
    if unknown := [name for name in wanted if name not in known]:
        raise EigenturnError(
            f"the model takes the feature `{unknown[0]}`, which this release lacks; upgrade eigenturn"
        )


class Classifier(Protocol):
    def log_odds(self, table: FeatureTable) -> Floats:
        """For each row, from the features that it was trained on."""
