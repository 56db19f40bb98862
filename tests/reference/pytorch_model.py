"""onmt's models in plain PyTorch: an oracle that shares no code with the C++ ones.

It works on one sentence at a time, so it needs neither padding nor masks.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

import recurrent
from transformer import Transformer
from weights import Options, Weights

BOS, EOS = 2, 3


@dataclass(frozen=True)
class Model:
    w: Weights
    o: Options
    source_words: int
    target_words: int

    def loss(self, source: list[int], target: list[int], label_smoothing: float) -> Tensor:
        if self.o.model_type == "seqtagger":
            outputs, gold = self._encode(source)[0], target
        else:
            outputs, gold = self._decode(source, [BOS, *target]), [*target, EOS]
        if self.o.share_decoder_embeddings:
            bias = self.w.vector("generator.bias", self.target_words)
            logits = F.linear(outputs, self._target_table(), bias)
        else:
            logits = self.w.affine("generator", outputs, self.target_words)
        if self.o.loglikelihood == "sentence":
            return self._crf_loss(logits, gold)
        return F.cross_entropy(
            logits, torch.tensor(gold), reduction="sum", label_smoothing=label_smoothing
        )

    def _target_table(self) -> Tensor:
        name = "shared_embedding" if self.o.share_embeddings else "target_embedding"
        return self.w.matrix(name, self.target_words, self.o.tgt_word_vec_size)

    def _encode(self, source: list[int]) -> tuple[Tensor, list[recurrent.State]]:
        if self.o.share_embeddings:
            x = self._target_table()[source]
        else:
            table = self.w.matrix("source_embedding", self.source_words, self.o.src_word_vec_size)
            x = table[source]
        if self.o.char_size:
            x = torch.cat([x, torch.stack([self._spelled(f"w{word}") for word in source])], dim=1)
        if self.o.encoder_type == "transformer":
            return Transformer(self.w, self.o, "encoder")(x, self.o.enc_layers), []
        return recurrent.encode(self.w, self.o, x)

    def _spelled(self, word: str) -> Tensor:
        x = self.w.matrix("spelling.bytes", 256, 32)[list(word.encode())]
        reader = Options(rnn_size=self.o.char_size, brnn_merge="concat")
        return recurrent.read_both_ways(self.w, "spelling", reader, x, range(1))[1][0][-1]

    def _decode(self, source: list[int], words: list[int]) -> Tensor:
        memory, states = (None, []) if self.o.model_type == "lm" else self._encode(source)
        x = self._target_table()[words]
        if self.o.decoder_type == "transformer":
            return Transformer(self.w, self.o, "decoder")(x, self.o.dec_layers, memory)
        return recurrent.decode(self.w, self.o, x, memory, states)

    def _crf_loss(self, scores: Tensor, gold: list[int]) -> Tensor:
        tags = self.target_words
        transitions = self.w.matrix("crf.transitions", tags + 2, tags)
        totals = transitions[tags] + scores[0]
        for row in scores[1:]:
            totals = (totals[:, None] + transitions[:tags]).logsumexp(0) + row
        path = scores[range(len(gold)), gold].sum() + transitions[[tags, *gold[:-1]], gold].sum()
        return (totals + transitions[-1]).logsumexp(0) - path - transitions[-1, gold[-1]]
