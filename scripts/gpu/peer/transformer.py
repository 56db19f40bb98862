"""A pre-norm Transformer with tied embeddings and fused attention. Parameters have our names."""

from dataclasses import dataclass, field

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from benchmark.archive import Archive
from gpu.peer.batch import PAD, Source, fill

MAX_POSITIONS = 1024
ATTENTION_DROPOUT = 0.1


@dataclass
class State:
    memories: list[Tensor]  # For each layer, [batch, time, 2 * size]: keys, then values.
    mask: Tensor  # [batch, 1, 1, time], true for a word.
    caches: dict[int, Tensor] = field(default_factory=dict)  # The same for each hypothesis's past.

    def select(self, rows: Tensor) -> None:
        self.caches = {layer: cache[rows] for layer, cache in self.caches.items()}


class Transformer:
    def __init__(
        self,
        words: int,
        size: int,
        enc_layers: int,
        heads: int,
        transformer_ff: int,
        dropout: float = 0,
    ) -> None:
        def sublayer(inputs: int, outputs: int, **more: nn.Module) -> nn.Module:
            linears = {"input": nn.Linear(size, inputs), "output": nn.Linear(outputs, size)}
            return nn.ModuleDict({"norm": nn.LayerNorm(size, eps=1e-6), **linears, **more})

        def stack(is_decoder: bool) -> nn.Module:
            parts = nn.ModuleDict({"norm": nn.LayerNorm(size, eps=1e-6)})
            for layer in map(str, range(enc_layers)):
                parts[layer] = nn.ModuleDict(
                    {
                        "self": sublayer(3 * size, size),
                        "feed_forward": sublayer(transformer_ff, transformer_ff),
                    }
                )
                if is_decoder:
                    parts[layer]["source"] = sublayer(size, size, memory=nn.Linear(size, 2 * size))
            return parts

        self.layers, self.heads, self.dropout = enc_layers, heads, nn.Dropout(dropout)
        self.encoder, self.decoder = stack(False), stack(True)
        self.generator = nn.Linear(size, words)
        nn.init.normal_(self.generator.weight, std=size**-0.5)
        self.modules = nn.ModuleDict(
            {name: getattr(self, name) for name in ["encoder", "decoder", "generator", "dropout"]}
        )
        angles = torch.outer(
            torch.arange(MAX_POSITIONS), 10000 ** (-torch.arange(0, size, 2) / size)
        )
        self.modules.register_buffer(
            "positions", torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)
        )

    def _embed(self, words: Tensor, first: int = 0) -> Tensor:
        embedded = F.embedding(words, self.generator.weight) * self.generator.in_features**0.5
        return self.dropout(embedded + self.modules.positions[first : first + words.shape[1]])

    def _attend(
        self, queries: Tensor, memory: Tensor, mask: Tensor | None = None, is_causal: bool = False
    ) -> Tensor:
        parts = [
            x.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for x in (queries, *memory.chunk(2, dim=2))
        ]
        rate = ATTENTION_DROPOUT * self.modules.training
        return (
            F.scaled_dot_product_attention(*parts, mask, rate, is_causal).transpose(1, 2).flatten(2)
        )

    def _add(self, x: Tensor, part: nn.Module, inner: Tensor) -> Tensor:
        return x + self.dropout(part.output(inner))

    def _feed_forward(self, x: Tensor, part: nn.Module) -> Tensor:
        return self._add(x, part, self.dropout(part.input(part.norm(x)).relu()))

    def encode(self, source: Source) -> State:
        x, mask = self._embed(source.words.T), (source.words.T != PAD)[:, None, None]
        size = x.shape[2]
        for layer in (self.encoder[str(i)] for i in range(self.layers)):
            own = layer["self"]
            queries, memory = own.input(own.norm(x)).split([size, 2 * size], dim=2)
            x = self._feed_forward(
                self._add(x, own, self._attend(queries, memory, mask)), layer["feed_forward"]
            )
        x = self.encoder.norm(x)
        return State([self.decoder[str(i)].source.memory(x) for i in range(self.layers)], mask)

    def _decode(self, words: Tensor, state: State) -> Tensor:
        """Takes whole targets, or the next word of each hypothesis, as [rows, time]."""
        x = self._embed(words, state.caches[0].shape[1] if state.caches else 0)
        size = x.shape[2]
        for i in range(self.layers):
            own, source, feed_forward = (
                self.decoder[str(i)][name] for name in ["self", "source", "feed_forward"]
            )
            queries, memory = own.input(own.norm(x)).split([size, 2 * size], dim=2)
            state.caches[i] = (
                torch.cat([state.caches[i], memory], dim=1) if i in state.caches else memory
            )
            x = self._add(
                x, own, self._attend(queries, state.caches[i], is_causal=words.shape[1] > 1)
            )
            queries = source.input(source.norm(x)).view(
                len(state.mask), -1, size
            )  # Beams share a source.
            x = self._add(
                x, source, self._attend(queries, state.memories[i], state.mask).view_as(x)
            )
            x = self._feed_forward(x, feed_forward)
        return self.generator(self.decoder.norm(x))

    def logits(self, source: Source, inputs: Tensor) -> Tensor:
        """[batch, time, vocabulary]"""
        return self._decode(inputs.T, self.encode(source))

    def next_logits(self, words: Tensor, state: State) -> Tensor:
        return self._decode(words.unsqueeze(1), state).squeeze(1)

    def count_parameters(self) -> int:
        return sum(p.numel() for p in self.modules.parameters())

    def load(self, archive: Archive) -> None:
        for name, parameter in self.modules.named_parameters():
            ours = name.replace("norm.weight", "norm.gain").replace(
                "generator.weight", "shared_embedding"
            )
            fill(archive, parameter, ours)
