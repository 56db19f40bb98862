"""random_nllb FOLDER TEXT...: saves a model of NLLB-600M's shape, with random weights.

Its first 32,000 pieces are learned from the texts, and the rest only fill the vocabulary.
"""

import json
import sys

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from transformers import M2M100Config, M2M100ForConditionalGeneration, NllbTokenizer

ROWS = 256_206
PIECES = 256_001


def main() -> None:
    folder, *texts = sys.argv[1:]
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.Metaspace()
    specials = ["<s>", "<pad>", "</s>", "<unk>"]
    learner.train(texts, trainers.BpeTrainer(vocab_size=32_000, special_tokens=specials))
    learned = json.loads(learner.to_str())["model"]
    pieces = learned["vocab"]
    pieces |= {f"▁filler{number}": number for number in range(len(pieces), PIECES)}
    merges = [tuple(merge) for merge in learned["merges"]]
    NllbTokenizer(vocab=pieces, merges=merges, src_lang="eng_Latn").save_pretrained(folder)

    torch.manual_seed(1)
    sizes = {"layers": 12, "attention_heads": 16, "ffn_dim": 4096}
    config = M2M100Config(
        vocab_size=ROWS,
        d_model=1024,
        **{f"{side}_{key}": n for side in ["encoder", "decoder"] for key, n in sizes.items()},
    )
    M2M100ForConditionalGeneration(config).save_pretrained(folder)


main()
