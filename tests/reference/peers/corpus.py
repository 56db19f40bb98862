"""The files that a peer works on, in the current folder."""

import gzip
from collections import Counter
from pathlib import Path

import sentencepiece

LANGUAGES = {"src": "de", "tgt": "en"}


def read_lines(path: str | Path) -> list[str]:
    data = Path(path).read_bytes()
    return (gzip.decompress(data) if str(path).endswith(".gz") else data).decode().splitlines()


def write_lines(path: str | Path, lines: list[str]) -> None:
    Path(path).write_text("".join(f"{line}\n" for line in lines))


def splitter() -> sentencepiece.SentencePieceProcessor:
    return sentencepiece.SentencePieceProcessor("joint.spm")


def learn_pieces(name: str, inputs: list[str], size: int) -> None:
    with Path(name).open("wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            input=inputs,
            model_writer=model,
            vocab_size=size,
            character_coverage=1,
            # The usual rules take 230 KB, too much for a fixture.
            normalization_rule_name="nmt_nfkc" if size >= 1000 else "identity",
            num_threads=1,
            minloglevel=2,
        )


def prepare(train: dict[str, list[str]], test: dict[str, list[str]], size: int) -> None:
    """Writes PART.SIDE, the same in pieces as PART.SIDE.split, joint.spm, and vocabularies."""
    for side in LANGUAGES:
        write_lines(f"train.{side}", train[side])
        write_lines(f"test.{side}", test[side])
    learn_pieces("joint.spm", [f"train.{side}" for side in LANGUAGES], size)
    model = splitter()
    for side in LANGUAGES:
        for part, lines in {"train": train[side], "test": test[side]}.items():
            pieces = model.encode(lines, out_type=str)
            write_lines(f"{part}.{side}.split", [" ".join(line) for line in pieces])
    for name, sides in {"src": ["src"], "tgt": ["tgt"], "joint": list(LANGUAGES)}.items():
        counts = Counter(" ".join(Path(f"train.{s}.split").read_text() for s in sides).split())
        write_lines(f"{name}.vocab", [f"{word}\t{count}" for word, count in counts.most_common()])
