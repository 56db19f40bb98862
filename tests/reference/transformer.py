"""A Transformer's encoder or decoder, on PyTorch's own functions, for one sentence."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from weights import Options, Weights


def _angles(length: int, size: int) -> Tensor:
    frequencies = 10000 ** (-torch.arange(0, size, 2, dtype=torch.float64) / size)
    return torch.outer(torch.arange(length, dtype=torch.float64), frequencies)


def _rotated(heads: Tensor) -> Tensor:
    pairs = torch.view_as_complex(heads.unflatten(-1, (-1, 2)).contiguous())
    turns = torch.exp(1j * _angles(heads.shape[1], heads.shape[2]))
    return torch.view_as_real(pairs * turns).flatten(-2)


@dataclass(frozen=True)
class Transformer:
    w: Weights
    o: Options
    name: str

    def __call__(self, x: Tensor, layers: int, memory: Tensor | None = None) -> Tensor:
        x = self._positioned(x * x.shape[1] ** 0.5)
        for layer in range(layers):
            name = f"{self.name}.{layer}"
            x = self._sublayer(f"{name}.self", x, self._attend_to_self)
            if memory is not None:
                x = self._sublayer(f"{name}.source", x, partial(self._attend_to, memory))
            x = self._sublayer(f"{name}.feed_forward", x, self._feed_forward)
        return self._norm(self.name, x) if self.o.norm_position == "pre" else x

    def _positioned(self, x: Tensor) -> Tensor:
        size = self.o.rnn_size
        if x.shape[1] != size:
            x = self.w.affine(f"{self.name}.projection", x, size)
        if self.o.position_encoding == "learned":
            table = self.w.matrix(f"{self.name}.positions", self.o.max_pos, size)
            return x + table[torch.arange(len(x)).clamp(max=self.o.max_pos - 1)]
        if self.o.position_encoding == "sinusoidal":
            angles = _angles(len(x), size)
            return x + torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)
        return x

    def _norm(self, name: str, x: Tensor) -> Tensor:
        gain, bias = (self.w.vector(f"{name}.norm.{part}", x.shape[1]) for part in ["gain", "bias"])
        return F.layer_norm(x, x.shape[1:], gain, bias, eps=1e-6)

    def _sublayer(self, name: str, x: Tensor, body: Callable[[str, Tensor], Tensor]) -> Tensor:
        is_pre = self.o.norm_position == "pre"
        inner = body(name, self._norm(name, x) if is_pre else x)
        x = x + self.w.affine(f"{name}.output", inner, self.o.rnn_size)
        return x if is_pre else self._norm(name, x)

    def _heads(self, name: str, x: Tensor, parts: int) -> list[Tensor]:
        projected = self.w.affine(name, x, parts * self.o.rnn_size)
        return list(projected.view(len(x), parts, self.o.heads, -1).permute(1, 2, 0, 3))

    def _attend_to_self(self, name: str, x: Tensor) -> Tensor:
        queries, keys, values = self._heads(f"{name}.input", x, 3)
        if self.o.position_encoding == "rotary":
            queries, keys = _rotated(queries), _rotated(keys)
        is_causal = self.name == "decoder"
        summary = F.scaled_dot_product_attention(queries, keys, values, is_causal=is_causal)
        return summary.transpose(0, 1).flatten(1)

    def _attend_to(self, memory: Tensor, name: str, x: Tensor) -> Tensor:
        parts = self._heads(f"{name}.input", x, 1) + self._heads(f"{name}.memory", memory, 2)
        return F.scaled_dot_product_attention(*parts).transpose(0, 1).flatten(1)

    def _feed_forward(self, name: str, x: Tensor) -> Tensor:
        function = {"relu": F.relu, "gelu": F.gelu, "silu": F.silu}[self.o.activation]
        return function(self.w.affine(f"{name}.input", x, self.o.transformer_ff))
