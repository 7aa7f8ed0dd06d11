"""A fully connected layer, on NumPy and on torch."""

from dataclasses import dataclass

from eigenturn.numeric.arrays import Array


@dataclass(frozen=True)
class Dense:
    """`weights` is (n_inputs, n_outputs)."""

    weights: Array
    bias: Array

    def __call__(self, inputs: Array) -> Array:
        # As one matrix, because NumPy would multiply a stack of small ones one by one.
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ self.weights + self.bias
        return outputs.reshape(*inputs.shape[:-1], -1)
