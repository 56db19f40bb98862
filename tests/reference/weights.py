"""A model's options and weights, under onmt's names."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor


@dataclass(frozen=True)
class Options:
    model_type: str = "seq2seq"
    encoder_type: str = "rnn"
    decoder_type: str = "rnn"
    enc_layers: int = 1
    dec_layers: int = 1
    rnn_size: int = 6
    src_word_vec_size: int = 5
    tgt_word_vec_size: int = 5
    share_embeddings: bool = False
    share_decoder_embeddings: bool = False
    rnn_type: str = "lstm"
    brnn_merge: str = "sum"
    pdbrnn_reduction: int = 2
    pdbrnn_merge: str = "concat"
    bridge: str = "copy"
    attention: str = "global"
    global_attention: str = "general"
    input_feed: bool = True
    residual: bool = False
    heads: int = 3
    transformer_ff: int = 7
    activation: str = "relu"
    norm_position: str = "pre"
    position_encoding: str = "sinusoidal"
    max_pos: int = 4
    char_size: int = 0
    loglikelihood: str = "word"


class Weights:
    """Each is drawn when it is first used, as float32, so that saving it rounds nothing."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.by_name: dict[str, Tensor] = {}

    def matrix(self, name: str, rows: int, columns: int) -> Tensor:
        if name not in self.by_name:
            drawn = (2 * torch.rand(rows, columns) - 1) * self.limit
            self.by_name[name] = drawn.double().requires_grad_()
        return self.by_name[name]

    def vector(self, name: str, size: int) -> Tensor:
        return self.matrix(name, 1, size)[0]

    def times(self, name: str, x: Tensor, outputs: int) -> Tensor:
        return F.linear(x, self.matrix(name, outputs, x.shape[-1]))

    def affine(self, name: str, x: Tensor, outputs: int) -> Tensor:
        return self.times(f"{name}.weight", x, outputs) + self.vector(f"{name}.bias", outputs)
