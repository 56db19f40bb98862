"""Training benchmarks. onmt-train logs its batches, and the fastest peer replays them."""

import argparse
import json
from dataclasses import asdict
from typing import ClassVar

from benchmark.benchmark import Benchmark, Timing, positive
from benchmark.errors import BenchmarkError
from benchmark.machine import HAS_AMX
from benchmark.models import DEFAULT, LARGE, SMALL, TRANSFORMER, TRANSFORMER_BASE, ReferenceModel
from benchmark.plain_pytorch import describe_model, describe_recipe
from benchmark.prepared_data import prepare
from benchmark.process import Command
from benchmark.trainers import EOLE, MODULES, OPENNMT, PLAIN, Trainer, fastest_trainer
from benchmark.workspace import Workspace

VALIDATION_LINES = 16  # Every run of ours ends with a validation, which is not timed.


class TrainingBenchmark(Benchmark):
    """Each side first takes as many steps again, which are not timed."""

    model: ClassVar[ReferenceModel]
    default_steps: ClassVar[int]
    flags: ClassVar[str] = ""
    toolkits: ClassVar[list[str]] = [OPENNMT, EOLE, PLAIN]
    may_compile: ClassVar[bool] = False  # torch.compile does not take PyTorch's LSTM.

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.data = prepare(workspace, self.model, VALIDATION_LINES)
        self.pairs = self.data.pairs_by_line()
        self.batches: list[list[int]] = []  # The lines of our last run's timed batches.
        self.parameters = 0.0

    @classmethod
    def add_options(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--steps", type=positive, default=cls.default_steps, help="timed updates in each run"
        )
        parser.add_argument("--precision", default="auto", help="onmt-train's -precision")

    def run_ours(self, threads: int) -> Timing:
        steps = self.arguments.steps
        flags: Command = ["-train_steps", 2 * steps, "-report_every", 1, "-log_level", "DEBUG"]
        flags = [*flags, "-precision", self.arguments.precision, *self.flags.split()]
        run = self.data.train(flags, threads)
        batches = [list(map(int, b.split())) for b in run.find_all(r"Batch of lines ([\d ]+)")]
        speeds = [float(speed) for speed in run.find_all(r"Target tokens/s ([\d.]+)")]
        if not len(batches) == len(speeds) == 2 * steps:
            raise BenchmarkError(f"{run.log} should show a batch and a speed for each step")
        self.batches, self.parameters = batches[steps:], run.number(r"Training (\d+) parameters")
        tokens = self._tokens()
        seconds = sum(count / speed for count, speed in zip(tokens, speeds[steps:], strict=True))
        return Timing(seconds, run.peak_mib, sum(tokens))

    def run_peer(self, threads: int) -> Timing:
        def find() -> dict[str, object]:
            seconds = lambda trainer: self._replay(trainer, threads).seconds  # noqa: E731
            return asdict(fastest_trainer(self.toolkits, self.may_compile, seconds))

        return self._replay(Trainer(**self.store.get(f"{self.model.name} trainer", find)), threads)

    def _replay(self, trainer: Trainer, threads: int) -> Timing:
        job = asdict(trainer) | {
            "pairs": {line: self.pairs[line] for batch in self.batches for line in batch},
            "batches": self.batches * (2 if trainer.toolkit == PLAIN else 1),
            "vocabularies": {side: self.data.vocabulary(side) for side in ["source", "target"]},
            "opennmt_flags": self.model.peer_flags.split(),
            "eole_config": self.model.eole_config,
            "model": describe_model(self.data),
            "recipe": describe_recipe(self.model),
            "device": "cpu",
            "rounds": 2,
            "warm_up_rounds": 1,
        }
        path = self.workspace.folder / "peer-job.json"
        path.write_text(json.dumps(job))
        run = self.workspace.run_peer(MODULES[trainer.toolkit], [path], threads)
        # PyTorch's LSTM has a second bias, so the counts need not be equal.
        if abs(run.number(r"Training (\d+) parameters") / self.parameters - 1) > 0.001:
            raise BenchmarkError(f"{trainer} built another model than ours; see {run.log}")
        return Timing(run.number(r"Seconds: \[([\d.]+)"), run.peak_mib, sum(self._tokens()))

    def _tokens(self) -> list[int]:
        """The target tokens of each timed batch, with </s>."""
        return [sum(len(self.pairs[line][1]) + 1 for line in batch) for batch in self.batches]


class TrainSmall(TrainingBenchmark):
    summary = "train a one-layer model of 256 on subwords, with Adam"
    target = 1.7
    model = SMALL
    default_steps = 30


class TrainSmallSampled(TrainSmall):
    summary = "train-small, with the sampled gradient on our side"
    target = 2.4
    flags = "-sampled_gradient"


class TrainDefault(TrainingBenchmark):
    summary = "train OpenNMT's default model, two layers of 500 on words, with SGD"
    target = 2.0 if HAS_AMX else 1.8
    model = DEFAULT
    default_steps = 12


class LargeVocabExact(TrainingBenchmark):
    summary = "train OpenNMT's default model with vocabularies of 300,000 and 120,000"
    target = 1.4
    model = LARGE
    default_steps = 3


class LargeVocab(LargeVocabExact):
    summary = "large-vocab-exact, with the sampled gradient on our side"
    target = 3.0
    flags = "-sampled_gradient"


class LargeVocabSampled(LargeVocab):
    summary = "large-vocab, with a softmax over 8,192 candidates on our side"
    target = 7.0
    flags = "-sampled_gradient -sample_vocab 8192"


class TransformerTrain(TrainingBenchmark):
    summary = "train the model of config/multi30k-transformer.yml, with exact gradients"
    target = 1.5
    model = TRANSFORMER
    default_steps = 20
    toolkits: ClassVar[list[str]] = [OPENNMT, EOLE]  # The plain one has no rotary positions.
    may_compile = True


class TransformerTrainBase(TrainingBenchmark):
    summary = "train a Transformer of the base size"
    target = 2.0 if HAS_AMX else 1.8
    model = TRANSFORMER_BASE
    default_steps = 4
    may_compile = True
