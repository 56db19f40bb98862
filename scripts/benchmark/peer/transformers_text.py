"""Splits a file with a transformers tokenizer, or translates it greedily with the model."""

import argparse
from pathlib import Path

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

BATCH_SIZE = 16


def translate(name: str, lines: list[str], max_length: int | None) -> list[str]:
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32).eval()
    limit = {"max_length": max_length} if max_length else {}
    order = sorted(range(len(lines)), key=lambda i: len(lines[i]))
    found: dict[int, str] = {}
    for first in range(0, len(order), BATCH_SIZE):
        numbers = order[first : first + BATCH_SIZE]
        batch = tokenizer([lines[i] for i in numbers], padding=True, return_tensors="pt")
        output = model.generate(**batch, num_beams=1, **limit)
        texts = tokenizer.batch_decode(
            output, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        found |= dict(zip(numbers, texts, strict=True))
    return [" ".join(found[i].split()) for i in range(len(lines))]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("job", choices=["tokenize", "translate"])
    parser.add_argument("model")
    parser.add_argument("source", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--instruction", default="")
    parser.add_argument("--max_length", type=int)
    given = parser.parse_args()

    text = given.source.read_text(encoding="utf-8").removesuffix("\n")
    lines = [given.instruction + line for line in text.split("\n")]
    if given.job == "translate":
        results = translate(given.model, lines, given.max_length)
    else:
        tokenizer = AutoTokenizer.from_pretrained(given.model)
        results = [" ".join(tokenizer.convert_ids_to_tokens(tokenizer.encode(s))) for s in lines]
    given.output.write_text("".join(f"{line}\n" for line in results), encoding="utf-8")


main()
