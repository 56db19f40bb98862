"""count_subwords MODEL TEXT: counts subwords in the same way for both sides' output."""

import sys
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from benchmark.workspace import read_lines

model, text = sys.argv[1:]
sentences = SentencePieceProcessor(model).encode(read_lines(Path(text)))
print(f"{sum(map(len, sentences))} subwords")
