"""lisa COLUMNS DATA BATCHES RECIPE PRECISION: onmt's LISA in plain PyTorch, for timing.

The batches are ready as tensors beforehand, and the values of the tree's features are made up.
"""

import json
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
import yaml
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_sequence

SPECIAL_TOKENS, BYTE_SIZE, DISTANCES, PLACES = 4, 32, 29, 8


@dataclass
class Batch:
    """Words lie one sentence after another. Only attention and the arcs are padded."""

    words: Tensor
    spellings: Tensor
    spelling_lengths: Tensor
    mask: Tensor  # [sentences, longest]
    positions: Tensor
    heads: Tensor  # Each word's head, as a position, and as a row.
    head_rows: Tensor
    pairs: Tensor  # [2, pairs]: the rows of a predicate and of a word.

    @classmethod
    def of(cls, sentences: list[list[list[str]]], vocabulary: dict[str, int]) -> "Batch":
        rows = [row for sentence in sentences for row in sentence]
        spellings = [torch.tensor(list(row[0].encode()[:32])) for row in rows]
        lengths = torch.tensor([len(sentence) for sentence in sentences])
        mask = torch.arange(int(lengths.max())) < lengths[:, None]
        positions = mask.nonzero()[:, 1]
        heads = torch.tensor([max(int(row[2]) - 1, 0) for row in rows])
        starts = (torch.arange(len(rows)) - positions).tolist()
        sizes = lengths.repeat_interleave(lengths).tolist()
        pairs = [
            (i, starts[i] + j)
            for i, row in enumerate(rows)
            if row[4] != "-"
            for j in range(sizes[i])
        ]
        return cls(
            torch.tensor([vocabulary.get(row[0], 1) for row in rows]),
            pad_sequence(spellings),
            torch.tensor([len(spelling) for spelling in spellings]),
            mask,
            positions,
            heads,
            heads + torch.tensor(starts),
            torch.tensor(pairs or [(0, 0)]).T,
        )

    def padded(self, x: Tensor) -> Tensor:
        return x.new_zeros(*self.mask.shape, *x.shape[1:]).index_put((self.mask,), x)


def rotated(x: Tensor, turns: Tensor) -> Tensor:
    pairs = torch.view_as_complex(x.float().reshape(len(x), -1, turns.shape[-1], 2))
    return torch.view_as_real(pairs * turns[:, None]).flatten(1).to(x.dtype)


class Layer(nn.Module):
    def __init__(self, recipe: dict[str, Any]) -> None:
        super().__init__()
        size, self.recipe = recipe["rnn_size"], recipe
        self.norm = nn.LayerNorm(size)
        self.input, self.output = nn.Linear(size, 3 * size), nn.Linear(size, size)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(size),
            nn.Linear(size, recipe["transformer_ff"]),
            nn.ReLU(),
            nn.Linear(recipe["transformer_ff"], size),
            nn.Dropout(recipe["dropout"]),
        )

    def forward(self, x: Tensor, batch: Batch, turns: Tensor, follows_tree: bool) -> Tensor:
        heads = self.recipe["heads"]
        queries, keys, values = self.input(self.norm(x)).chunk(3, -1)
        q, k, v = (
            batch.padded(part).unflatten(-1, (heads, -1)).transpose(1, 2)
            for part in [rotated(queries, turns), rotated(keys, turns), values]
        )
        rate = self.recipe["attention_dropout"]
        attended = F.scaled_dot_product_attention(q, k, v, batch.mask[:, None, None], rate)
        attended = attended.transpose(1, 2)[batch.mask].flatten(1)
        if follows_tree:
            head = x.shape[1] // heads
            attended = torch.cat([values[batch.head_rows, :head], attended[:, head:]], 1)
        x = x + F.dropout(self.output(attended), self.recipe["dropout"])
        return x + self.feed_forward(x)


class PairScorer(nn.Module):
    def __init__(self, size: int, rank: int, words: int, features: list[int], labels: int) -> None:
        super().__init__()
        self.rank = rank
        self.words = nn.ModuleList(nn.Linear(size, 2 * rank) for _ in range(words))
        self.features = nn.ModuleList(nn.Embedding(values, rank) for values in features)
        self.output = nn.Linear(2 * rank, labels)

    def forward(self, x: Tensor, rows: list[Tensor], dropout: float) -> Tensor:
        rank = self.rank
        first, second, *more = (
            linear(x).index_select(0, own) for linear, own in zip(self.words, rows, strict=True)
        )
        second = sum(more, second)
        hidden = first[:, rank:] + second[:, rank:]
        for table in self.features:
            hidden = hidden + table(rows[1] % table.num_embeddings)
        both = torch.cat([first[:, :rank] * second[:, :rank], hidden.relu()], 1)
        return self.output(F.dropout(both, dropout))


class Lisa(nn.Module):
    def __init__(self, recipe: dict[str, Any], words: int, labels: list[str]) -> None:
        super().__init__()

        def count(*starts: str) -> int:
            return SPECIAL_TOKENS + sum(label.startswith(starts) for label in labels)

        self.recipe = recipe
        size, relations = recipe["rnn_size"], count("rel=")
        self.words = nn.Embedding(words, recipe["word_vec_size"])
        self.bytes = nn.Embedding(256, BYTE_SIZE)
        self.spelling = nn.LSTM(BYTE_SIZE, recipe["char_size"] // 2, bidirectional=True)
        self.layers = nn.ModuleList(Layer(recipe) for _ in range(recipe["layers"]))
        self.tags = nn.Sequential(nn.LayerNorm(size), nn.Linear(size, count("tag=", "predicate=")))
        self.parse_norm, self.norm = nn.LayerNorm(size), nn.LayerNorm(size)
        self.arc_hidden = nn.Linear(size, 2 * size)
        self.dependent, self.head = nn.Linear(size, size), nn.Linear(size, size)
        self.relations = PairScorer(size, recipe["scorer_size"], 2, [DISTANCES], relations)
        features = [DISTANCES, PLACES * relations, PLACES * 8, PLACES * relations]
        self.roles = PairScorer(size, recipe["scorer_size"], 3, features, count("O", "B-", "I-"))
        pairs = size // recipe["heads"] // 2
        angles = torch.arange(1000)[:, None] * 10_000 ** -(torch.arange(pairs) / pairs)
        self.turns = torch.polar(torch.ones_like(angles), angles)

    def loss(self, scores: Tensor) -> Tensor:
        labels = torch.arange(len(scores)) % scores.shape[1]
        return F.cross_entropy(scores, labels, label_smoothing=self.recipe["label_smoothing"])

    def parse(self, x: Tensor, batch: Batch, turns: Tensor) -> Tensor:
        dropout = self.recipe["dropout"]
        dependents, heads = F.dropout(self.arc_hidden(x).relu(), dropout).chunk(2, 1)
        dependents = batch.padded(rotated(self.dependent(dependents), turns)) / x.shape[1] ** 0.5
        arcs = dependents @ batch.padded(rotated(self.head(heads), turns)).mT
        arcs = arcs.masked_fill(~batch.mask[:, None], -1e9)[batch.mask]
        relations = self.relations(x, [torch.arange(len(x)), batch.head_rows], dropout)
        return F.cross_entropy(arcs, batch.heads) + self.loss(relations)

    def forward(self, batch: Batch) -> Tensor:
        recipe, turns = self.recipe, self.turns[batch.positions]
        packed = pack_padded_sequence(
            self.bytes(batch.spellings), batch.spelling_lengths, enforce_sorted=False
        )
        x = torch.cat([self.words(batch.words), *self.spelling(packed)[1][0]], 1)
        x = F.dropout(x, recipe["dropout"]) * recipe["embedding_scale"]
        losses = []
        for number, layer in enumerate(self.layers):
            if number == recipe["tag_layer"]:
                losses.append(self.loss(self.tags(x)))
            if number == recipe["parse_layer"]:
                losses.append(self.parse(self.parse_norm(x), batch, turns))
            x = layer(x, batch, turns, number == recipe["parse_layer"])
        rows = [*batch.pairs, batch.head_rows[batch.pairs[1]]]
        return sum(losses, self.loss(self.roles(self.norm(x), rows, recipe["dropout"])))


def tokens_in(path: str) -> list[str]:
    return [line.rsplit(" ", 1)[0] for line in Path(path).read_text().splitlines()]


def main() -> None:
    columns, data, batches_path, recipe_path, precision, form = sys.argv[1:]
    lines = Path(columns).read_text().split("\n")
    words = tokens_in(f"{data}.src.dict")
    vocabulary = {word: number for number, word in enumerate(words)}
    batches = [
        Batch.of(
            [[row.split("\t") for row in lines[n - 1 : lines.index("", n)]] for n in starts],
            vocabulary,
        )
        for starts in json.loads(Path(batches_path).read_text())
    ]
    recipe = yaml.safe_load(Path(recipe_path).read_text())
    model = Lisa(recipe, len(words), tokens_in(f"{data}.tgt.dict"))
    print(f"Training {sum(p.numel() for p in model.parameters())} parameters")
    if form == "compiled":
        for part in [*model.layers, model.relations, model.roles]:
            part.compile(dynamic=True)
    torch.set_flush_denormal(True)
    # PyTorch's NAdam has no fused form, and this is faster.
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-4, fused=True)

    def train(some: list[Batch]) -> None:
        for batch in some:
            with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
                loss = model(batch)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 5)
            optimizer.step()

    train(batches)
    start = time.perf_counter()
    train(batches)
    print(f"Timed steps took {time.perf_counter() - start:.6f} s")


main()
