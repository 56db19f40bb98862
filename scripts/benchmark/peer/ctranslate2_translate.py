"""Translates a file with CTranslate2, and prints the time taken, without loading."""

import argparse
import sys
import time
from pathlib import Path

from sentencepiece import SentencePieceProcessor

# CTranslate2's converters would import these packages, which would inflate its peak memory.
sys.modules.update({"torch": None, "transformers": None})  # type: ignore[dict-item]

import ctranslate2  # noqa: E402


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in ["folder", "source", "output"]:
        parser.add_argument(name, type=Path)
    parser.add_argument("precision")
    for name in ["beam_size", "batch_size", "inter_threads", "intra_threads"]:
        parser.add_argument(name, type=int)
    given = parser.parse_args()

    subwords = SentencePieceProcessor(model_file=str(given.folder / "subwords.model"))
    translator = ctranslate2.Translator(
        str(given.folder / given.precision),
        compute_type=given.precision,
        inter_threads=given.inter_threads,
        intra_threads=given.intra_threads,
    )
    lines = given.source.read_text(encoding="utf-8").splitlines()

    start = time.perf_counter()
    results = translator.translate_batch(
        subwords.encode(lines, out_type=str, num_threads=1),
        max_batch_size=given.batch_size,
        beam_size=given.beam_size,
        length_penalty=0,  # Search then stops once the best hypothesis has ended, as in onmt.
        max_decoding_length=50,
    )
    texts = [subwords.decode(result.hypotheses[0]) for result in results]
    seconds = time.perf_counter() - start
    given.output.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
    tokens = sum(len(result.hypotheses[0]) for result in results)
    print(f"CTranslate2 {ctranslate2.__version__} wrote {tokens} tokens in {seconds:.6f} s")


main()
