"""The last step from a projected supervector to an embedding."""

from dataclasses import dataclass

from eigenturn.numeric.arrays import Array, unit_length


@dataclass(frozen=True)
class Wccn:
    """Centring, within-class covariance normalisation, and length normalisation."""

    mean: Array
    matrix: Array

    def __call__(self, projections: Array) -> Array:
        return unit_length((projections - self.mean) @ self.matrix)
