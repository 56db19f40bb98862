"""Trains on the job's batches, copied to the device beforehand. No step reads anything back."""

import math
import sys

import torch
import torch.nn.functional as F
from torch import Tensor

from benchmark.prepared_data import Pair
from gpu.peer.batch import BOS, EOS, PAD, Source, padded
from gpu.peer.job import Job, report
from gpu.peer.models import build

MAX_GRAD_NORM = 5


class Batch:
    def __init__(self, pairs: list[Pair], device: torch.device) -> None:
        pairs = sorted(pairs, key=lambda pair: -len(pair[0]))
        self.source = Source([source for source, _ in pairs], device)
        self.inputs = padded([[BOS, *target] for _, target in pairs], device)
        self.gold = padded([[*target, EOS] for _, target in pairs], device)


class Trainer:
    def __init__(self, job: Job) -> None:
        recipe = job["recipe"]
        self.job = job
        self.label_smoothing = float(recipe["label_smoothing"])
        self.model = build(job["model"], float(recipe["dropout"]))
        if job["compiles"]:
            vars(self)["loss"] = torch.compile(self.loss, dynamic=True)
        self.parameters = list(self.model.modules.to(job.device).parameters())
        optimizer = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}[recipe["optim"]]
        self.optimizer = optimizer(self.parameters, lr=float(recipe["learning_rate"]), fused=True)
        self.scaler = torch.amp.GradScaler(job.device.type, enabled=job["precision"] == "fp16")

    def loss(self, batch: Batch) -> Tensor:
        """The mean loss per sentence."""
        with self.job.autocast():
            total = F.cross_entropy(
                self.model.logits(batch.source, batch.inputs).flatten(0, 1),
                batch.gold.T.flatten(),
                ignore_index=PAD,
                reduction="sum",
                label_smoothing=self.label_smoothing,
            )
        return total / batch.gold.shape[1]

    def train(self, batches: list[Batch]) -> None:
        for batch in batches:
            self.optimizer.zero_grad()
            self.scaler.scale(self.loss(batch)).backward()
            self.scaler.unscale_(self.optimizer)
            torch.nn.utils.clip_grad_norm_(self.parameters, MAX_GRAD_NORM)
            self.scaler.step(self.optimizer)
            self.scaler.update()


def main() -> None:
    job = Job()
    trainer = Trainer(job)
    print(f"Training {trainer.model.count_parameters()} parameters")
    pairs = job["pairs"]
    batches = [Batch([pairs[str(n)] for n in lines], job.device) for lines in job["batches"]]
    per_round = len(batches) // job["rounds"]

    seconds = []
    for start in range(0, len(batches), per_round):
        seconds.append(job.seconds_of(trainer.train, batches[start : start + per_round]))
        loss = trainer.loss(batches[0]).item()
        print(f"Round {len(seconds)} took {seconds[-1]:.3f} s; the first batch's loss: {loss:.2f}")
        if not math.isfinite(loss):
            sys.exit("Training has diverged.")
    report(seconds[job["warm_up_rounds"] :])


main()
