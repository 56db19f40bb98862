"""CPU time from raw Multi30k to a BLEU score. The peer gets the nearest recipe to ours.

Each side trains for the fewest whole epochs that reach the score. Each round takes our next seed.
"""

import argparse
from collections.abc import Callable
from dataclasses import asdict

from benchmark.benchmark import Benchmark, Timing
from benchmark.errors import BenchmarkError
from benchmark.kernels import recording
from benchmark.machine import HAS_AMX, PRECISIONS
from benchmark.peer_from_text import TrainedFromText, raw_corpus, train_peer
from benchmark.process import Command
from benchmark.stored import Fact
from benchmark.workspace import Workspace

GOAL = 40.05  # The validation BLEU that OpenNMT-py reaches with a recipe of its own.
EPOCHS = range(5, 9)  # The peer's. Four fall short by 1.5 BLEU.


def _shortest(train: Callable[[int], TrainedFromText]) -> TrainedFromText:
    for epochs in EPOCHS:
        trained = train(epochs)
        print(f"  {trained}", flush=True)
        if trained.validation_bleu >= GOAL:
            return trained
    raise BenchmarkError(f"{EPOCHS[-1]} epochs do not reach BLEU {GOAL}")


class TimeToBleu(Benchmark):
    summary = f"train from raw Multi30k to validation BLEU {GOAL}, against Eole"
    target = 5.0 if HAS_AMX else 4.0
    default_threads = (1,)
    has_stored_peer = True

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.runs: list[TrainedFromText] = []

    @classmethod
    def add_options(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--epochs", type=int, default=5, help="ours; 0 leaves the recipe's six")

    def run_ours(self, threads: int) -> Timing:
        folder = raw_corpus(self.workspace, "onmt-from-text")
        data, model = folder / "data", folder / "model"
        texts: Command = [
            *("-train_src", folder / "train.de", "-train_tgt", folder / "train.en"),
            *("-valid_src", folder / "val.de", "-valid_tgt", folder / "val.en"),
        ]
        epochs = self.arguments.epochs
        flags: Command = ["-seed", len(self.runs) + 1, *(["-end_epoch", epochs] if epochs else [])]
        jobs: dict[str, Command] = {
            "onmt-preprocess": [*texts, "-save_data", data],
            "onmt-train": ["-data", data, "-save_model", model, *flags],
        }
        runs = [self.workspace.run_ours(name, flags, threads) for name, flags in jobs.items()]
        timing = Timing(sum(run.cpu_seconds for run in runs), max(run.peak_mib for run in runs))

        def bleu(split: str) -> float:
            files: Command = ["-src", folder / f"{split}.de", "-output", folder / "output", "-raw"]
            with recording(None):
                self.workspace.run_ours("onmt-translate", ["-model", model, *files], threads)
            return self.workspace.bleu(folder / f"{split}.en", folder / "output")

        scores = bleu("val"), bleu("test_2016_flickr")
        self.runs.append(TrainedFromText(epochs or 6, timing.seconds, timing.peak_mib, *scores))
        print(f"  seed {len(self.runs)}: {self.runs[-1]}")
        return timing

    def run_peer(self, threads: int) -> Timing:
        def find() -> Fact:
            precision = PRECISIONS[-1]
            return asdict(_shortest(lambda n: train_peer(self.workspace, n, precision, threads)))

        peer = TrainedFromText(**self.store.get(f"time to BLEU {GOAL}, threads {threads}", find))
        return Timing(peer.cpu_seconds, peer.peak_mib)

    def finish(self) -> None:
        bleu = min(run.validation_bleu for run in self.runs)
        print(f"Our lowest validation BLEU is {bleu:.2f}")
        if bleu < GOAL:
            raise BenchmarkError(f"that is short of {GOAL}; raise --epochs")
