"""train JOB: feeds the batches of a JSON file to the peer's trainer, and times it."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
from onmt.inputters.inputter import dict_to_vocabs
from onmt.inputters.text_utils import tensorify, text_sort_key
from onmt.model_builder import build_model
from onmt.trainer import build_trainer
from onmt.utils.misc import set_random_seed
from onmt.utils.optimizers import Optimizer

from benchmark.peer.options import stored_vocabularies, training_options
from benchmark.prepared_data import Pair

CPU = -1  # The peer's device id.


def to_tensors(vocabs: dict[str, Any], pairs: list[Pair]) -> tuple[dict[str, Any], int]:
    """Returns what the peer's iterator yields: a batch, longest first, and its bucket's number."""
    bos, eos = vocabs["tgt"](["<s>", "</s>"])
    examples = [
        {
            "src": {"src_ids": source},
            "tgt": {"tgt_ids": [bos, *target, eos]},
            "cid": "train",
            "cid_line_number": 0,
        }
        for source, target in pairs
    ]
    examples.sort(key=text_sort_key, reverse=True)
    numbered = [(example, index) for index, example in enumerate(examples)]
    return tensorify(vocabs, numbered, torch.device("cpu")), 0


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    options = training_options(job["flags"])
    set_random_seed(options.seed, False)
    vocabs = dict_to_vocabs(stored_vocabularies(**job["vocabularies"]))
    model = build_model(options, options, vocabs, None, CPU)
    trainer = build_trainer(options, CPU, model, vocabs, Optimizer.from_opt(model, options))
    print(f"{sum(p.numel() for p in model.parameters())} parameters")

    trainer.train([to_tensors(vocabs, pairs) for pairs in job["warm_up"]], train_steps=0)
    batches = [to_tensors(vocabs, pairs) for pairs in job["timed"]]
    start = time.perf_counter()
    statistics = trainer.train(batches, train_steps=0)
    print(f"Timed steps took {time.perf_counter() - start:.6f} s")
    print(f"Timed steps had {statistics.n_words} target tokens")


main()
