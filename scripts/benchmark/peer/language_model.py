"""language_model JOB PRECISION: config/language-model.yml in PyTorch, on a JSON file's batches."""

import json
import sys
import time
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

PAD, BOS, EOS = 0, 2, 3
SIZE, DROPOUT = 128, 0.3


class Model:
    def __init__(self, words: int) -> None:
        self.table = torch.empty(words, SIZE, requires_grad=True)
        self.bias = torch.empty(words, requires_grad=True)
        self.lstm = nn.LSTM(SIZE, SIZE)
        nn.init.zeros_(self.lstm.bias_hh_l0).requires_grad_(False)  # onmt has one bias.
        self.parameters = [self.table, self.bias, *list(self.lstm.parameters())[:3]]
        for parameter in self.parameters:
            nn.init.uniform_(parameter, -0.1, 0.1)

    def loss(self, texts: list[list[int]], dropout: float) -> Tensor:
        words = pad_sequence([torch.tensor([BOS, *text, EOS]) for text in texts])
        states = self.lstm(F.dropout(F.embedding(words[:-1], self.table), dropout))[0]
        is_real = words[1:] != PAD
        logits = F.linear(F.dropout(states[is_real], dropout), self.table, self.bias)
        return F.cross_entropy(logits, words[1:][is_real], reduction="sum")


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    torch.manual_seed(1)
    torch.set_flush_denormal(True)
    model = Model(job["words"])
    optimizer = torch.optim.Adam(model.parameters, betas=(0.9, 0.98), fused=True)
    start = time.perf_counter()
    for rate, texts in job["updates"]:
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=sys.argv[2] == "bf16"):
            loss = model.loss(texts, DROPOUT) / len(texts)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters, 5)
        optimizer.step()
    print(f"Training took {time.perf_counter() - start:.6f} s")

    test = sorted(job["test"], key=len)
    with torch.no_grad():
        total = sum(model.loss(test[i : i + 8], 0).double() for i in range(0, len(test), 8))
    print(f"Perplexity: {torch.exp(total / sum(len(text) + 1 for text in test)):.2f}")


main()
