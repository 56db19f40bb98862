"""marian_translate SUBWORDS SOURCE OUTPUT FLAGS...: times Marian's decoder, without loading."""

import shlex
import sys
import time
from pathlib import Path

import pymarian
from sentencepiece import SentencePieceProcessor


def main() -> None:
    subwords = SentencePieceProcessor(model_file=sys.argv[1])
    lines = Path(sys.argv[2]).read_text(encoding="utf-8").splitlines()
    translator = pymarian.Translator(shlex.join(sys.argv[4:]))

    start = time.perf_counter()
    pieces = translator.translate([" ".join(subwords.encode(line, out_type=str)) for line in lines])
    texts = [line.replace(" ", "").replace("▁", " ").strip() for line in pieces]
    seconds = time.perf_counter() - start
    Path(sys.argv[3]).write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
    tokens = sum(len(line.split()) for line in pieces)
    print(f"Marian {pymarian.__version__} wrote {tokens} tokens in {seconds:.6f} s")


main()
