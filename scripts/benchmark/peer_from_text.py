"""Trains Eole on raw Multi30k with our recipe, as far as it can express it."""

import json
from dataclasses import dataclass
from pathlib import Path

from benchmark.models import eole_lstm
from benchmark.workspace import Workspace, empty_folder, write_lines

SPLITS = ["train", "val", "test_2016_flickr"]
STEPS_PER_EPOCH = 454


@dataclass(frozen=True)
class TrainedFromText:
    epochs: int
    cpu_seconds: float
    peak_mib: float
    validation_bleu: float
    test_bleu: float

    def __str__(self) -> str:
        return (
            f"{self.epochs} epochs in {self.cpu_seconds:.0f} CPU s,"
            f" BLEU {self.validation_bleu:.2f} on the validation set"
            f" and {self.test_bleu:.2f} on test2016"
        )


def raw_corpus(workspace: Workspace, name: str) -> Path:
    folder = empty_folder(workspace.folder / name)
    for file in (f"{split}.{language}" for split in SPLITS for language in ["de", "en"]):
        write_lines(folder / file, workspace.corpus_lines(file))
    return folder


def _quick_recipe(epochs: int) -> dict[str, object]:
    """config/quick.yml without the sampled gradient, the augmentation and validation. A cosine
    replaces the linear decay."""
    shared = {"share_embeddings": True, "share_decoder_embeddings": True}
    steps = epochs * STEPS_PER_EPOCH
    return {
        "seed": 1,
        "share_vocab": True,
        "model": eole_lstm(256, 1, "brnn", "dot") | shared,
        "training": {
            "dropout": [0.15],
            "label_smoothing": 0.1,
            "optim": "adamw",
            "weight_decay": 0.05,
            "learning_rate": 0.007,
            "adam_beta2": 0.98,
            "max_grad_norm": 5,
            "decay_method": "cosine",
            "warmup_steps": 200,
            "batch_size": 64,
            "bucket_size": 29000,
            "num_workers": 0,
            "train_steps": steps,
            "save_checkpoint_steps": steps,
        },
    }


def train_peer(workspace: Workspace, epochs: int, precision: str, threads: int) -> TrainedFromText:
    folder = raw_corpus(workspace, "peer-from-text")
    job = {"subwords": 4000, "precision": precision, "eole_config": _quick_recipe(epochs)}
    (folder / "job.json").write_text(json.dumps(job))
    run = workspace.run_peer("benchmark.peer.train_from_text", [folder / "job.json"], threads)

    def bleu(split: str) -> float:
        files = [folder, folder / f"{split}.de", folder / f"{split}.output"]
        workspace.run_peer("benchmark.peer.eole_translate", files, threads)
        return workspace.bleu(folder / f"{split}.en", files[-1])

    scores = bleu("val"), bleu("test_2016_flickr")
    return TrainedFromText(epochs, round(run.cpu_seconds, 1), round(run.peak_mib), *scores)
