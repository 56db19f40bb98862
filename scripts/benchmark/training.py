"""Training benchmarks. onmt-train logs its batches, and the peer's trainer replays them."""

import argparse
import json
from typing import ClassVar

from benchmark.benchmark import Benchmark, Timing, positive
from benchmark.errors import BenchmarkError
from benchmark.models import DEFAULT, LARGE, SMALL, TRANSFORMER, TRANSFORMER_BASE, ReferenceModel
from benchmark.prepared_data import Pair, prepare
from benchmark.process import Command, Finished
from benchmark.workspace import FP32, Workspace

WARM_UP_STEPS = 2
VALIDATION_LINES = 16  # Every run of ours ends with a validation, which is not timed.


def _target_tokens(batch: list[Pair]) -> int:
    return sum(len(target) + 1 for _, target in batch)  # With </s>.


def _padded_size(batch: list[Pair]) -> int:
    return len(batch) * max(len(target) for _, target in batch)


class TrainingBenchmark(Benchmark):
    model: ClassVar[ReferenceModel]
    default_steps: ClassVar[int]
    flags: ClassVar[str] = ""
    is_exact: ClassVar[bool] = True  # Whether onmt does the same arithmetic as the peer.

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.data = prepare(workspace, self.model, VALIDATION_LINES)
        self.pairs = self.data.pairs_by_line()
        self.vocabularies = {side: self.data.vocabulary(side) for side in ["source", "target"]}
        self.batches: list[list[Pair]] = []  # The batches of our last run, with the warm-up.

    @classmethod
    def add_options(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--steps", type=positive, default=cls.default_steps, help="timed updates in each run"
        )
        if not cls.is_exact:
            parser.add_argument(
                "--precision", choices=["auto", "fp32", "int16"], default="auto", help="ours"
            )

    def run_ours(self, threads: int) -> Timing:
        steps = WARM_UP_STEPS + self.arguments.steps
        flags: Command = ["-train_steps", steps, "-report_every", 1, "-log_level", "DEBUG"]
        precision = ["-precision", "fp32" if self.is_exact else self.arguments.precision]
        run = self.data.train([*flags, *self.flags.split(), *precision], threads)
        self.batches = [
            [self.pairs[int(line)] for line in lines.split()]
            for lines in run.find_all(r"Batch of lines ([\d ]+)")
        ]
        speeds = [float(speed) for speed in run.find_all(r"Target tokens/s ([\d.]+)")]
        if not len(self.batches) == len(speeds) == steps:
            raise BenchmarkError(
                f"{run.log} should show a batch and a speed for each of {steps} steps"
            )

        step_seconds = [_target_tokens(b) / v for b, v in zip(self.batches, speeds, strict=True)]
        return self._timing(sum(step_seconds[WARM_UP_STEPS:]), run)

    def run_peer(self, threads: int) -> Timing:
        timed = self.batches[WARM_UP_STEPS:]
        job = {
            "flags": self.model.peer_flags.split(),
            "vocabularies": self.vocabularies,
            # The largest batch runs in the warm-up too, so that the heap's growth is not timed.
            "warm_up": [*self.batches[:WARM_UP_STEPS], max(timed, key=_padded_size)],
            "timed": timed,
        }
        path = self.workspace.folder / "peer-job.json"
        path.write_text(json.dumps(job))
        run = self.workspace.run_peer("benchmark.peer.train", [path], threads)

        timing = self._timing(run.number(r"Timed steps took ([\d.]+) s"), run)
        if run.number(r"Timed steps had (\d+) target tokens") != timing.tokens:
            raise BenchmarkError(
                f"the peer did not train on our {timing.tokens} tokens; see {run.log}"
            )
        return timing

    def _timing(self, seconds: float, run: Finished) -> Timing:
        timed = [pair for batch in self.batches[WARM_UP_STEPS:] for pair in batch]
        return Timing(seconds, run.peak_mib, _target_tokens(timed))


class TrainSmall(TrainingBenchmark):
    summary = "train a one-layer model of 256 on subwords, with Adam"
    target = 1.7
    model = SMALL
    default_steps = 20
    flags = "-lazy_embeddings false"

    @classmethod
    def add_options(cls, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--skip-epoch", action="store_true", help="do not measure a whole epoch's memory"
        )

    def finish(self) -> None:
        if self.arguments.skip_epoch:
            return
        flags: Command = ["-end_epoch", 1, *FP32, *self.flags.split()]
        run = self.data.train(flags, max(self.arguments.threads))
        print(f"onmt, a whole epoch: {run.seconds:.1f} s, peak RSS {run.peak_mib:,.0f} MiB")


class TrainDefault(TrainingBenchmark):
    summary = "train OpenNMT's default model, two layers of 500 on words, with SGD"
    target = 1.4
    model = DEFAULT
    default_steps = 8


class TrainSmallSampled(TrainingBenchmark):
    summary = "train-small, with the sampled gradient and -precision auto on our side"
    target = 2.4
    model = SMALL
    default_steps = 20
    flags = "-lazy_embeddings false -sampled_gradient"
    is_exact = False


class LargeVocabExact(TrainingBenchmark):
    summary = "train OpenNMT's default model with vocabularies of 300,000 and 120,000"
    target = 1.4
    model = LARGE
    default_steps = 3


class LargeVocab(LargeVocabExact):
    summary = "large-vocab-exact, with the sampled gradient and -precision auto on our side"
    target = 3.0
    flags = "-sampled_gradient"
    is_exact = False


class LargeVocabSampled(LargeVocab):
    summary = "large-vocab, with a softmax over 8,192 candidates on our side"
    target = 7.0
    flags = "-sampled_gradient -sample_vocab 8192"


class TransformerTrain(TrainingBenchmark):
    summary = "train the model of config/multi30k-transformer.yml, with exact gradients"
    target = 1.5
    model = TRANSFORMER
    default_steps = 10


class TransformerTrainBase(TrainingBenchmark):
    summary = "train a Transformer of the base size"
    target = 1.3
    model = TRANSFORMER_BASE
    default_steps = 2
