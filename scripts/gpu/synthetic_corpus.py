"""A seeded stand-in for Multi30k, with its sizes. It is easy to learn, so translations end."""

import random
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from benchmark.workspace import write_lines


@dataclass(frozen=True)
class Size:
    training_pairs: int
    validation_pairs: int
    source_words: int
    target_words: int
    mean_length: int


MULTI30K = Size(29_000, 1_014, 18_484, 10_828, 13)
TINY = Size(20, 4, 20, 12, 3)


def write(folder: Path, size: Size) -> None:
    """Writes the corpus under Multi30k's file names."""
    sentences = _draw_sentences(size)
    parts = {"train": sentences[: size.training_pairs], "val": sentences[size.training_pairs :]}
    for name, part in parts.items():
        write_lines(folder / f"{name}.de", [_as_text(s, "bdfghklmnprstwz") for s in part])
        targets = [_translate(s, size) for s in part]
        write_lines(folder / f"{name}.en", [_as_text(t, "cdfjlmnpqrstvxy") for t in targets])


def _draw_sentences(size: Size) -> list[list[int]]:
    """Words are ranks, drawn by Zipf's law."""
    generator = random.Random(1)
    words = range(size.source_words)
    weights = list(accumulate((rank + 1) ** -1.2 for rank in words))
    lengths = (
        round(generator.gammavariate(9, size.mean_length / 9))
        for _ in range(size.training_pairs + size.validation_pairs)
    )
    sentences = [generator.choices(words, cum_weights=weights, k=max(n, 1)) for n in lengths]
    for word in words:  # Every word occurs, so that the vocabularies have their full size.
        sentences[word][0] = word
    return sentences


def _translate(source: list[int], size: Size) -> list[int]:
    """Translates word by word. Some words vanish and some become two, so the lengths differ."""
    target = [source[0]]
    for word in source[1:]:
        target += {3: [], 4: [word, 0]}.get(word % 7, [word])
    return [word % size.target_words for word in target]


def _as_text(sentence: list[int], consonants: str) -> str:
    syllables = [consonant + vowel for consonant in consonants for vowel in "aeiou"]

    def word(rank: int) -> str:
        rest, last = divmod(rank, len(syllables))
        return (word(rest) if rest else "") + syllables[last]

    return " ".join(map(word, sentence))
