"""marian NAME JOB WIDTH LAYERS PIECES STEPS: trains the folder NAME, shaped as OPUS-MT's are.

The jobs are those of opennmt_py.
"""

import json
import random
import sys
from pathlib import Path

import sentencepiece
import torch
from transformers import MarianConfig, MarianMTModel, MarianTokenizer

from peers.corpus import learn_pieces, read_lines, write_lines

TAG = ">>eng<<"


def make_tokenizer(folder: Path, size: int) -> MarianTokenizer:
    """One vocabulary serves two SentencePiece models, and lacks some of the source's pieces."""
    words = ["</s>", "<unk>", TAG]
    for name, side in {"source": "src", "target": "tgt"}.items():
        learn_pieces(f"{folder}/{name}.spm", [f"train.{side}"], size)
        model = sentencepiece.SentencePieceProcessor(f"{folder}/{name}.spm")
        words += [model.id_to_piece(i) for i in range(3, size) if side == "tgt" or i % 10]
    ids = {word: i for i, word in enumerate(dict.fromkeys([*words, "<pad>"]))}
    (folder / "vocab.json").write_text(json.dumps(ids))
    return MarianTokenizer(*(f"{folder}/{n}" for n in ["source.spm", "target.spm", "vocab.json"]))


def make_model(words: int, width: int, layers: int) -> MarianMTModel:
    pad = words - 1
    sizes = {"layers": layers, "attention_heads": 2, "ffn_dim": 2 * width}
    config = MarianConfig(
        vocab_size=words,
        d_model=width,
        activation_function="swish",
        scale_embedding=True,
        max_position_embeddings=512,
        pad_token_id=pad,
        decoder_start_token_id=pad,
        eos_token_id=0,
        forced_eos_token_id=0,
        dropout=0,
        init_std=width**-0.5 / 2,
        **{f"{side}_{key}": n for side in ["encoder", "decoder"] for key, n in sizes.items()},
    )
    model = MarianMTModel(config)
    model.final_logits_bias.normal_(0, 0.3)
    model.generation_config.update(bad_words_ids=[[pad]], num_beams=4, max_length=512)
    return model


def train(model: MarianMTModel, tokenizer: MarianTokenizer, steps: int) -> None:
    pairs = list(zip(read_lines("train.src"), read_lines("train.tgt"), strict=True))
    pairs.sort(key=lambda pair: len(pair[0]))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.003)
    for _ in range(steps):
        first = random.randrange(len(pairs))
        sources, targets = zip(*pairs[first : first + 32], strict=True)
        batch = tokenizer(
            list(sources), text_target=list(targets), padding=True, return_tensors="pt"
        )
        batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()


def answers(folder: Path, job: str) -> list[str]:
    model = MarianMTModel.from_pretrained(folder).eval()
    tokenizer = MarianTokenizer.from_pretrained(folder)
    sources = [f"{TAG} {line}" if i % 2 else line for i, line in enumerate(read_lines("test.src"))]
    write_lines(f"{folder}.src", sources)
    lines = []
    if job == "score":
        for source, target in zip(sources, read_lines("test.tgt"), strict=True):
            batch = tokenizer([source], text_target=[target], return_tensors="pt")
            lines.append(f"{-model(**batch).loss * batch['labels'].numel():.4f}")
        return lines
    for first in range(0, len(sources), 50):
        batch = tokenizer(sources[first : first + 50], padding=True, return_tensors="pt")
        # The start and the forced </s> count.
        output = model.generate(**batch, num_beams=1, max_length=62)
        lines += tokenizer.batch_decode(output, skip_special_tokens=True)
    return lines


def main() -> None:
    folder, job = Path(sys.argv[1]), sys.argv[2]
    width, layers, pieces, steps = map(int, sys.argv[3:])
    random.seed(1)
    torch.manual_seed(1)
    folder.mkdir(exist_ok=True)
    tokenizer = make_tokenizer(folder, pieces)
    model = make_model(tokenizer.vocab_size, width, layers)
    train(model, tokenizer, steps)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    with torch.no_grad():
        write_lines(f"{folder}.expected", answers(folder, job))


main()
