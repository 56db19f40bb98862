"""Recurrent encoders and decoders, on PyTorch's own cells, for one sentence."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from weights import Options, Weights

State = list[Tensor]  # One layer's [c, h], or [h].


@dataclass(frozen=True)
class Stack:
    w: Weights
    name: str
    cell: str
    size: int
    layers: range
    residual: bool = False
    top_is_residual: bool = False

    def zero_states(self) -> list[State]:
        parts = 2 if self.cell == "lstm" else 1
        return [[torch.zeros(self.size, dtype=torch.float64)] * parts for _ in self.layers]

    def step(
        self, x: Tensor, states: list[State], fed: Tensor | None = None
    ) -> tuple[Tensor, list[State]]:
        new_states = []
        for layer, state in zip(self.layers, states, strict=True):
            new_states.append(self._cell(f"{self.name}.{layer}", x, fed, state))
            h = new_states[-1][-1]
            adds = self.residual and (layer != self.layers[-1] or self.top_is_residual)
            x = h + x if adds and fed is None and x.shape == h.shape else h
            fed = None
        return x, new_states

    def run(self, inputs: Tensor) -> tuple[Tensor, list[State]]:
        """The outputs, [time, size], and every layer's final state."""
        states = self.zero_states()
        outputs = []
        for x in inputs:
            output, states = self.step(x, states)
            outputs.append(output)
        return torch.stack(outputs), states

    def _cell(self, name: str, x: Tensor, fed: Tensor | None, state: State) -> State:
        gates = {"lstm": 4, "gru": 3}.get(self.cell, 1) * self.size
        input_weight = self.w.matrix(f"{name}.input_weight", gates, len(x))
        if fed is not None:
            feed_weight = self.w.matrix("decoder.feed_weight", gates, self.size)
            x, input_weight = torch.cat([x, fed]), torch.cat([input_weight, feed_weight], dim=1)
        hidden_weight = self.w.matrix(f"{name}.hidden_weight", gates, self.size)
        hidden_bias = torch.zeros(gates, dtype=torch.float64)
        if self.cell == "gru":  # onmt has the candidate's rows first, and only their bias.
            hidden_weight = hidden_weight.roll(-self.size, 0)
            hidden_bias = F.pad(self.w.vector(f"{name}.hidden_bias", self.size), (2 * self.size, 0))
        weights = (input_weight, hidden_weight, self.w.vector(f"{name}.bias", gates), hidden_bias)

        if self.cell == "lstm":
            h, c = torch.lstm_cell(x[None], (state[1][None], state[0][None]), *weights)
            return [c[0], h[0]]
        cells = {"gru": torch.gru_cell, "relu": torch.rnn_relu_cell, "tanh": torch.rnn_tanh_cell}
        return [cells[self.cell](x[None], state[0][None], *weights)[0]]


def merge(how: str, parts: list[Tensor]) -> Tensor:
    return torch.cat(parts, dim=-1) if how == "concat" else torch.stack(parts).sum(0)


def read_both_ways(
    w: Weights, name: str, o: Options, x: Tensor, layers: range
) -> tuple[Tensor, list[State]]:
    size = o.rnn_size // 2 if o.brnn_merge == "concat" else o.rnn_size
    residual = o.residual and o.encoder_type == "brnn"
    forward, backward = (
        Stack(w, f"{name}.{way}", o.rnn_type, size, layers, residual, o.model_type != "seq2seq")
        for way in ["forward", "backward"]
    )
    outputs, states = forward.run(x)
    back_outputs, back_states = backward.run(x.flip(0))
    return merge(o.brnn_merge, [outputs, back_outputs.flip(0)]), [
        [merge(o.brnn_merge, list(parts)) for parts in zip(state, back_state, strict=True)]
        for state, back_state in zip(states, back_states, strict=True)
    ]


def encode(w: Weights, o: Options, x: Tensor) -> tuple[Tensor, list[State]]:
    tags = o.model_type == "seqtagger"
    layers = range(o.enc_layers)
    if o.encoder_type == "rnn":
        return Stack(w, "encoder.forward", o.rnn_type, o.rnn_size, layers, o.residual, tags).run(x)
    if o.encoder_type == "brnn":
        return read_both_ways(w, "encoder", o, x, layers)

    reduction = o.pdbrnn_reduction if o.encoder_type == "pdbrnn" else 1
    levels: list[Tensor] = []
    states: list[State] = []
    for layer in layers:
        if layer > 0 and reduction > 1:
            x = F.pad(x, (0, 0, 0, -len(x) % reduction))
            x = merge(o.pdbrnn_merge, [x[part::reduction] for part in range(reduction)])
        outputs, own_states = read_both_ways(w, "encoder", o, x, range(layer, layer + 1))
        adds = o.residual and x.shape == outputs.shape and (tags or layer != layers[-1])
        x = outputs + x if adds else outputs
        levels.append(x)
        states += own_states
    if tags and reduction > 1:
        for level in reversed(levels[:-1]):
            x = level + x.repeat_interleave(reduction, 0)[: len(level)]
    return x, states


def decode(w: Weights, o: Options, x: Tensor, memory: Tensor | None, final: list[State]) -> Tensor:
    layers = range(o.dec_layers)
    stack = Stack(w, "decoder", o.rnn_type, o.rnn_size, layers, o.residual, memory is None)
    if memory is None:
        return stack.run(x)[0]

    states = _bridge(w, o, final) if final and o.bridge != "none" else stack.zero_states()
    output = torch.zeros(o.rnn_size, dtype=torch.float64)
    outputs = []
    for word in x:
        h, states = stack.step(word, states, output if o.input_feed else None)
        output = _attend(w, o, h, memory) if o.attention == "global" else h
        outputs.append(output)
    return torch.stack(outputs)


def _bridge(w: Weights, o: Options, states: list[State]) -> list[State]:
    if o.bridge == "copy":
        return states
    joined = torch.cat([part for state in states for part in state])
    mapped = w.times("bridge.weight", joined, len(joined) // o.enc_layers * o.dec_layers)
    if o.bridge == "dense_nonlinear":
        mapped = torch.tanh(mapped)
    return [list(layer) for layer in mapped.view(o.dec_layers, -1, o.rnn_size)]


def _attend(w: Weights, o: Options, h: Tensor, memory: Tensor) -> Tensor:
    def times(name: str, x: Tensor) -> Tensor:
        return w.times(f"attention.{name}_weight", x, o.rnn_size)

    if o.global_attention == "concat":
        hidden = torch.tanh(times("query", h) + times("memory", memory))
        scores = hidden @ w.vector("attention.score_vector", o.rnn_size)
    else:
        scores = memory @ (h if o.global_attention == "dot" else times("query", h))
    return torch.tanh(times("summary", scores.softmax(0) @ memory) + times("state", h))
