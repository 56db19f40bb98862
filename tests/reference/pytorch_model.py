"""The translation model in plain PyTorch: an oracle that shares no code with the C++ one.

It works on one sentence at a time, so it needs neither padding nor masks.
"""

from dataclasses import dataclass
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

BOS, EOS = 2, 3

State = tuple[Tensor, Tensor]  # One layer's (h, c), each [size].


@dataclass(frozen=True)
class Options:
    """The model options of onmt-train, under the same names."""

    enc_layers: int = 1
    dec_layers: int = 1
    rnn_size: int = 6
    src_word_vec_size: int = 5
    tgt_word_vec_size: int = 5
    encoder_type: Literal["rnn", "brnn"] = "rnn"
    brnn_merge: Literal["sum", "concat"] = "sum"
    bridge: Literal["copy", "dense", "dense_nonlinear", "none"] = "copy"
    attention: Literal["global", "none"] = "global"
    global_attention: Literal["general", "dot", "concat"] = "general"
    input_feed: bool = True
    residual: bool = False
    share_embeddings: bool = False
    share_decoder_embeddings: bool = False


class LstmStack:
    """Stacked cells, stepped through all layers at once."""

    def __init__(self, input_size: int, size: int, layers: int, residual: bool) -> None:
        self.size = size
        self.residual = residual
        self.cells = [
            nn.LSTMCell(size if layer else input_size, size, dtype=torch.float64)
            for layer in range(layers)
        ]
        for cell in self.cells:  # onmt has one bias where PyTorch has two.
            nn.init.zeros_(cell.bias_hh).requires_grad_(False)

    def zero_states(self) -> list[State]:
        zeros = torch.zeros(self.size, dtype=torch.float64)
        return [(zeros, zeros)] * len(self.cells)

    def step(self, x: Tensor, states: list[State]) -> list[State]:
        new_states: list[State] = []
        for cell, state in zip(self.cells, states, strict=True):
            h, c = cell(x, state)
            new_states.append((h, c))
            x = h + x if self.residual and x.shape == h.shape else h
        return new_states

    def run(self, inputs: Tensor) -> tuple[Tensor, list[State]]:
        """The top layer's outputs, [time, size], and every layer's final state."""
        states = self.zero_states()
        outputs = []
        for x in inputs:
            states = self.step(x, states)
            outputs.append(states[-1][0])
        return torch.stack(outputs), states


@dataclass(frozen=True)
class Slot:
    """Where one of onmt's parameters lies in a PyTorch parameter."""

    tensor: Tensor
    start: int = 0
    stop: int | None = None

    def weight(self) -> Tensor:
        return self._columns(self.tensor.detach())

    def gradient(self) -> Tensor:
        assert self.tensor.grad is not None
        return self._columns(self.tensor.grad)

    def _columns(self, whole: Tensor) -> Tensor:
        return whole.view(-1, whole.shape[-1])[:, self.start : self.stop]


class Model:
    """`slots` maps onmt's parameter names to the weights, which the caller fills."""

    def __init__(self, options: Options, source_words: int, target_words: int) -> None:
        self.options = options
        self.slots: dict[str, Slot] = {}
        self._add_embeddings(source_words, target_words)
        self._add_encoder()
        self._add_decoder()
        if options.attention == "global":
            self._add_attention()
        self.output_weight = (
            self.target_table
            if options.share_decoder_embeddings
            else self._matrix("generator.weight", target_words, options.rnn_size)
        )
        self.output_bias = self._matrix("generator.bias", 1, target_words)

    def loss(self, source: list[int], target: list[int], label_smoothing: float) -> Tensor:
        memory, final_states = self._encode(self.source_table[source])
        outputs = self._decode(self.target_table[[BOS, *target]], memory, final_states)
        logits = F.linear(outputs, self.output_weight, self.output_bias[0])
        gold = torch.tensor([*target, EOS])
        return F.cross_entropy(logits, gold, reduction="sum", label_smoothing=label_smoothing)

    def _encode(self, embedded: Tensor) -> tuple[Tensor, list[State]]:
        memory, states = self.encoders[0].run(embedded)
        if self.options.encoder_type == "rnn":
            return memory, states
        back_memory, back_states = self.encoders[1].run(embedded.flip(0))
        return self._merge(memory, back_memory.flip(0)), [
            (self._merge(h, back_h), self._merge(c, back_c))
            for (h, c), (back_h, back_c) in zip(states, back_states, strict=True)
        ]

    def _merge(self, forward: Tensor, backward: Tensor) -> Tensor:
        if self.options.brnn_merge == "sum":
            return forward + backward
        return torch.cat([forward, backward], dim=-1)

    def _bridge(self, states: list[State]) -> list[State]:
        if self.options.bridge == "copy":
            return states
        if self.options.bridge == "none":
            return self.decoder.zero_states()
        mapped = self.bridge_weight @ torch.cat([part for h, c in states for part in (c, h)])
        if self.options.bridge == "dense_nonlinear":
            mapped = torch.tanh(mapped)
        return [(layer[1], layer[0]) for layer in mapped.view(self.options.dec_layers, 2, -1)]

    def _decode(self, embedded: Tensor, memory: Tensor, final_states: list[State]) -> Tensor:
        states = self._bridge(final_states)
        output = torch.zeros(self.options.rnn_size, dtype=torch.float64)
        outputs = []
        for word in embedded:
            x = torch.cat([word, output]) if self.options.input_feed else word
            states = self.decoder.step(x, states)
            h = states[-1][0]
            output = self._attend(h, memory) if self.options.attention == "global" else h
            outputs.append(output)
        return torch.stack(outputs)

    def _attend(self, h: Tensor, memory: Tensor) -> Tensor:
        summary = torch.softmax(self._scores(h, memory), dim=0) @ memory
        return torch.tanh(self.combine_weight @ torch.cat([summary, h]))

    def _scores(self, h: Tensor, memory: Tensor) -> Tensor:
        if self.options.global_attention == "dot":
            return memory @ h
        if self.options.global_attention == "general":
            return memory @ (self.score_weight @ h)
        pairs = torch.cat([h.expand_as(memory), memory], dim=1)
        return torch.tanh(F.linear(pairs, self.score_weight)) @ self.score_vector[0]

    def _add_embeddings(self, source_words: int, target_words: int) -> None:
        o = self.options
        if o.share_embeddings:
            self.source_table = self._matrix("shared_embedding", target_words, o.tgt_word_vec_size)
            self.target_table = self.source_table
        else:
            self.source_table = self._matrix("source_embedding", source_words, o.src_word_vec_size)
            self.target_table = self._matrix("target_embedding", target_words, o.tgt_word_vec_size)

    def _add_encoder(self) -> None:
        o = self.options
        directions = ["forward", "backward"] if o.encoder_type == "brnn" else ["forward"]
        size = o.rnn_size // len(directions) if o.brnn_merge == "concat" else o.rnn_size
        self.encoders = [
            self._stack(f"encoder.{direction}", o.src_word_vec_size, size, o.enc_layers)
            for direction in directions
        ]

    def _add_decoder(self) -> None:
        o = self.options
        if o.bridge.startswith("dense"):
            self.bridge_weight = self._matrix(
                "bridge.weight", 2 * o.dec_layers * o.rnn_size, 2 * o.enc_layers * o.rnn_size
            )
        input_size = o.tgt_word_vec_size + (o.rnn_size if o.input_feed else 0)
        self.decoder = self._stack("decoder", input_size, o.rnn_size, o.dec_layers)
        if o.input_feed:
            first = self.decoder.cells[0].weight_ih
            self.slots["decoder.0.input_weight"] = Slot(first, stop=o.tgt_word_vec_size)
            self.slots["decoder.feed_weight"] = Slot(first, start=o.tgt_word_vec_size)

    def _add_attention(self) -> None:
        size = self.options.rnn_size
        self.combine_weight = self._halves("attention.summary_weight", "attention.state_weight")
        if self.options.global_attention == "general":
            self.score_weight = self._matrix("attention.query_weight", size, size)
        elif self.options.global_attention == "concat":
            self.score_weight = self._halves("attention.query_weight", "attention.memory_weight")
            self.score_vector = self._matrix("attention.score_vector", 1, size)

    def _stack(self, name: str, input_size: int, size: int, layers: int) -> LstmStack:
        stack = LstmStack(input_size, size, layers, self.options.residual)
        for layer, cell in enumerate(stack.cells):
            self.slots[f"{name}.{layer}.input_weight"] = Slot(cell.weight_ih)
            self.slots[f"{name}.{layer}.hidden_weight"] = Slot(cell.weight_hh)
            self.slots[f"{name}.{layer}.bias"] = Slot(cell.bias_ih)
        return stack

    def _matrix(self, name: str, rows: int, columns: int) -> Tensor:
        matrix = torch.zeros(rows, columns, dtype=torch.float64, requires_grad=True)
        self.slots[name] = Slot(matrix)
        return matrix

    def _halves(self, left: str, right: str) -> Tensor:
        """One matrix over a concatenation, which onmt keeps as two."""
        size = self.options.rnn_size
        matrix = torch.zeros(size, 2 * size, dtype=torch.float64, requires_grad=True)
        self.slots[left] = Slot(matrix, stop=size)
        self.slots[right] = Slot(matrix, start=size)
        return matrix
