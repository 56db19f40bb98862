#!/usr/bin/env python3
"""Writes the English-German sample corpus."""

import argparse
from pathlib import Path

from sample_corpus.sentences import Writer

SPLITS = {"train": 8000, "valid": 300, "test": 300}


def distinct_pairs(count: int, seed: int) -> list[tuple[str, str]]:
    """Pairs in which no sentence of either language comes twice."""
    writer = Writer(seed)
    translations: dict[str, str] = {}
    german_seen: set[str] = set()
    while len(translations) < count:
        english, german = writer.sentence()
        if translations.get(english, german) != german:
            raise SystemExit(f"'{english}' means both '{german}' and '{translations[english]}'")
        if german not in german_seen:
            german_seen.add(german)
            translations[english] = german
    return list(translations.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path(__file__).parents[1] / "data/samples")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    pairs = distinct_pairs(sum(SPLITS.values()), arguments.seed)
    arguments.output.mkdir(parents=True, exist_ok=True)
    for split, size in SPLITS.items():
        chosen, pairs = pairs[:size], pairs[size:]
        for side, language in enumerate(("en", "de")):
            text = "".join(pair[side] + "\n" for pair in chosen)
            (arguments.output / f"{split}.{language}").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
