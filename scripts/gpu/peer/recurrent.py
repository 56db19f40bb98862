"""The recurrent models: a cuDNN encoder, and a decoder with general attention and input feeding."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from benchmark.archive import Archive
from gpu.peer.batch import PAD, Source, fill


@dataclass
class State:
    """A sentence has one row in training, and one for each hypothesis in a search."""

    memory: Tensor  # [batch, time, size]
    mask: Tensor  # [batch, 1, time], added to the scores.
    layers: list[tuple[Tensor, Tensor]]  # Each (h, c), [rows, size].
    feed: Tensor  # [rows, size]

    def select(self, rows: Tensor) -> None:
        self.layers = [(h[rows], c[rows]) for h, c in self.layers]
        self.feed = self.feed[rows]


class Recurrent:
    def __init__(
        self,
        source_words: int,
        target_words: int,
        size: int,
        layers: int,
        directions: int,
        dropout: float = 0,
    ) -> None:
        self.size = size
        self.source_embedding = nn.Embedding(source_words, size)
        self.target_embedding = nn.Embedding(target_words, size)
        self.encoder = nn.LSTM(
            size,
            size // directions,
            layers,
            dropout=dropout if layers > 1 else 0,
            bidirectional=directions == 2,
        )
        self.cells = nn.ModuleList(
            nn.LSTMCell(size if layer else 2 * size, size) for layer in range(layers)
        )
        self.query = nn.Linear(size, size, bias=False)
        self.combine = nn.Linear(2 * size, size, bias=False)
        self.generator = nn.Linear(size, target_words)
        self.dropout = nn.Dropout(dropout)
        self.modules = nn.ModuleList(m for m in vars(self).values() if isinstance(m, nn.Module))
        for parameter in self.modules.parameters():
            nn.init.uniform_(parameter, -0.1, 0.1)

    def encode(self, source: Source) -> State:
        embedded = self.dropout(self.source_embedding(source.words))
        packed, final = self.encoder(pack_padded_sequence(embedded, source.lengths))
        memory = pad_packed_sequence(packed, batch_first=True)[0].contiguous()
        if self.encoder.bidirectional:
            final = [torch.cat([part[0::2], part[1::2]], dim=2) for part in final]
        mask = torch.where(source.words.T == PAD, -torch.inf, 0).unsqueeze(1).to(memory.dtype)
        feed = memory.new_zeros(len(memory), self.size)
        return State(memory, mask, list(zip(*final, strict=True)), feed)

    def step(self, embedded: Tensor, state: State) -> Tensor:
        """[rows, size] in and out. Advances the state."""
        h = torch.cat([embedded, state.feed], dim=1)
        for layer, cell in enumerate(self.cells):
            state.layers[layer] = cell(self.dropout(h) if layer else h, state.layers[layer])
            h = state.layers[layer][0]
        query = self.query(h).view(len(state.memory), -1, self.size)
        attention = torch.baddbmm(state.mask, query, state.memory.mT).softmax(dim=2)
        context = torch.bmm(attention, state.memory).view(-1, self.size)
        state.feed = self.dropout(self.combine(torch.cat([context, h], dim=1)).tanh())
        return state.feed

    def logits(self, source: Source, inputs: Tensor) -> Tensor:
        """[batch, time, vocabulary]"""
        state = self.encode(source)
        embedded = self.dropout(self.target_embedding(inputs))
        return self.generator(
            torch.stack([self.step(words, state) for words in embedded.unbind()], dim=1)
        )

    def next_logits(self, words: Tensor, state: State) -> Tensor:
        return self.generator(self.step(self.target_embedding(words), state))

    def count_parameters(self) -> int:
        """Counts as onmt does: an LSTM has one bias there, and two in PyTorch."""
        return sum(
            p.numel() for name, p in self.modules.named_parameters() if "bias_hh" not in name
        )

    def load(self, archive: Archive) -> None:
        def fill_lstm(module: nn.Module, suffix: str, name: str, *more_inputs: str) -> None:
            fill(
                archive, getattr(module, f"weight_ih{suffix}"), f"{name}.input_weight", *more_inputs
            )
            fill(archive, getattr(module, f"weight_hh{suffix}"), f"{name}.hidden_weight")
            fill(archive, getattr(module, f"bias_ih{suffix}"), f"{name}.bias")
            nn.init.zeros_(getattr(module, f"bias_hh{suffix}"))

        fill(archive, self.source_embedding.weight, "source_embedding")
        fill(archive, self.target_embedding.weight, "target_embedding")
        fill_lstm(self.encoder, "_l0", "encoder.forward.0")
        fill_lstm(self.encoder, "_l0_reverse", "encoder.backward.0")
        fill_lstm(self.cells[0], "", "decoder.0", "decoder.feed_weight")
        fill(archive, self.query.weight, "attention.query_weight")
        fill(archive, self.combine.weight, "attention.summary_weight", "attention.state_weight")
        fill(archive, self.generator.weight, "generator.weight")
        fill(archive, self.generator.bias, "generator.bias")
