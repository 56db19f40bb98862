"""The weights of one of our pre-norm Transformers with one tied table."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

Array = NDArray[np.float32]


class TransformerWeights:
    def __init__(self, model: Path) -> None:
        self._arrays: dict[str, Array] = load_file(model)
        self.embedding = self._arrays["shared_embedding"]
        self.output_bias = self._arrays["generator.bias"].flatten()

    def layers(self, stack: str) -> int:
        return sum(n.startswith(stack) and n.endswith("self.norm.gain") for n in self._arrays)

    def linear(self, name: str) -> tuple[Array, Array]:
        """The weight matrix, of [outputs, inputs], and the bias."""
        return self._arrays[f"{name}.weight"], self._arrays[f"{name}.bias"].flatten()

    def norm(self, name: str) -> tuple[Array, Array]:
        gain, bias = (self._arrays[f"{name}.norm.{part}"].flatten() for part in ["gain", "bias"])
        return gain, bias

    def positions(self) -> Array:
        """Sinusoidal position encodings, with sines and cosines interleaved."""
        columns = np.arange(self.embedding.shape[1])
        angles = np.arange(512)[:, None] * 10000.0 ** (-(columns - columns % 2) / len(columns))
        sinusoids: Array = np.where(columns % 2 == 0, np.sin(angles), np.cos(angles)).astype(
            np.float32
        )
        return sinusoids
