"""train_from_text JOB: trains Eole on the raw text in the job file's folder.

It learns and applies the subwords, counts the vocabulary and trains, all in one process, so that
the peer pays for its imports once.
"""

import os
import sys
from collections import Counter
from pathlib import Path

import sentencepiece
from eole import train_single
from eole.config.run import TrainConfig

from benchmark.peer.replay import CPU, read_job
from benchmark.peer.speedups import eole_precision, speed_up_eole


def split_into_subwords(size: int) -> None:
    sentencepiece.SentencePieceTrainer.train(
        input="train.de,train.en",
        model_prefix="subwords",
        vocab_size=size,
        model_type="bpe",
        character_coverage=1.0,
    )
    model = sentencepiece.SentencePieceProcessor(model_file="subwords.model")
    counts: Counter[str] = Counter()
    for name in ["train.de", "train.en"]:
        lines = model.encode(Path(name).read_text(encoding="utf-8").splitlines(), out_type=str)
        text = "".join(" ".join(pieces) + "\n" for pieces in lines)
        Path(f"{name}.pieces").write_text(text, encoding="utf-8")
        counts.update(text.split())
    vocabulary = "".join(f"{piece}\t{count}\n" for piece, count in counts.most_common())
    Path("vocabulary").write_text(vocabulary, encoding="utf-8")


def main() -> None:
    job = read_job()
    os.chdir(Path(sys.argv[1]).parent)
    split_into_subwords(job["subwords"])
    speed_up_eole()
    settings = job["eole_config"]
    settings["training"] |= {"model_path": "model", **eole_precision(job["precision"])}
    corpus = {"path_src": "train.de.pieces", "path_tgt": "train.en.pieces"}
    config = TrainConfig(data={"corpus": corpus}, src_vocab="vocabulary", **settings)
    train_single.main(config, CPU)


main()
