"""count_subwords MODEL TEXT: measures the text of either side with the same ruler."""

import sys
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from benchmark.workspace import read_lines

model, text = sys.argv[1:]
sentences = SentencePieceProcessor(model).encode(read_lines(Path(text)))
print(f"{sum(map(len, sentences))} subwords")
