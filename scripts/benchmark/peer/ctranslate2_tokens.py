"""Translates lines of tokens with CTranslate2, and prints the time taken, without loading."""

import argparse
import sys
import time
from pathlib import Path

# CTranslate2's converters would import these packages, which would inflate its peak memory.
sys.modules.update({"torch": None, "transformers": None})  # type: ignore[dict-item]

import ctranslate2  # noqa: E402


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in ["folder", "source", "output"]:
        parser.add_argument(name, type=Path)
    parser.add_argument("--precision", default="float32")
    parser.add_argument("--target_prefix")
    numbers = {"beam_size": 1, "batch_size": 32, "inter_threads": 1, "intra_threads": 1}
    for name, default in (numbers | {"min_length": 1, "max_length": 299}).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()

    translator = ctranslate2.Translator(
        str(given.folder),
        compute_type=given.precision,
        inter_threads=given.inter_threads,
        intra_threads=given.intra_threads,
    )
    sources = [line.split(" ") for line in given.source.read_text(encoding="utf-8").splitlines()]
    prefix = [given.target_prefix] if given.target_prefix else []

    start = time.perf_counter()
    results = translator.translate_batch(
        sources,
        target_prefix=[prefix] * len(sources) if prefix else None,
        max_batch_size=given.batch_size,
        beam_size=given.beam_size,
        min_decoding_length=given.min_length + len(prefix),
        max_decoding_length=given.max_length + len(prefix),
    )
    seconds = time.perf_counter() - start
    outputs = [result.hypotheses[0][len(prefix) :] for result in results]
    texts = ["".join(tokens).replace("<unk>", "").replace("▁", " ").strip() for tokens in outputs]
    given.output.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
    tokens = sum(map(len, outputs))
    print(f"CTranslate2 {ctranslate2.__version__} wrote {tokens} tokens in {seconds:.6f} s")


main()
