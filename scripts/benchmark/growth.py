"""Benchmarks onmt against itself on a job a tenth the size. A ratio of 1 is ideal scaling."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from benchmark.benchmark import Benchmark, Timing
from benchmark.errors import BenchmarkError
from benchmark.models import DEFAULT
from benchmark.prepared_data import PreparedData, prepare
from benchmark.process import Command
from benchmark.workspace import Workspace

WARM_UP_STEPS = 2
TIMED_STEPS = 8
COPIES = 10


class SourceVocabulary(Benchmark):
    summary = "a step of lazy Adam with 300,000 source words, against one with 30,000"
    target = 0.95

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.small, self.large = (
            prepare(workspace, replace(DEFAULT, name=f"{words}", padded_to=(words, 0)), 16)
            for words in [30_000, 300_000]
        )

    def describe_peer(self) -> str:
        return "itself with 30,000 source words"

    def run_ours(self, threads: int) -> Timing:
        return self._train(self.large, threads)

    def run_peer(self, threads: int) -> Timing:
        return self._train(self.small, threads)

    def _train(self, data: PreparedData, threads: int) -> Timing:
        metrics = data.path.with_name("metrics.jsonl")
        metrics.unlink(missing_ok=True)
        flags = f"-optim adam -report_every 1 -train_steps {WARM_UP_STEPS + TIMED_STEPS}"
        run = data.train([*flags.split(), "-metrics_file", metrics], threads)
        return Timing.of_updates(metrics, WARM_UP_STEPS, run.peak_mib)


class Preprocess(Benchmark):
    summary = "preprocess ten copies of the Kyoto corpus, against ten times the time of one"
    default_threads = (2,)

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.corpus = Path(os.environ["KYOTO"])
        for name in ["train.ja.gz", "train.en.gz"]:
            if not (self.corpus / name).is_file():
                raise BenchmarkError(
                    f"{self.corpus} has no {name}; set KYOTO to the corpus's folder"
                )
            (workspace.folder / name).write_bytes((self.corpus / name).read_bytes() * COPIES)

    @classmethod
    def add_options(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--subword", choices=["bpe", "unigram"], help="without it, words")

    def describe_peer(self) -> str:
        return f"itself on one copy, times {COPIES}"

    def run_ours(self, threads: int) -> Timing:
        return self._preprocess(self.workspace.folder, threads)

    def run_peer(self, threads: int) -> Timing:
        timing = self._preprocess(self.corpus, threads)
        return replace(timing, seconds=COPIES * timing.seconds)

    def _preprocess(self, folder: Path, threads: int) -> Timing:
        sizes = "-src_vocab_size 300000 -tgt_vocab_size 120000"
        if self.arguments.subword:
            sizes = f"-subword {self.arguments.subword} -subword_size 16000"
        flags: Command = [
            *("-train_src", folder / "train.ja.gz", "-train_tgt", folder / "train.en.gz"),
            *("-valid_src", self.corpus / "dev.ja.gz", "-valid_tgt", self.corpus / "dev.en.gz"),
            *("-save_data", self.workspace.folder / "kyoto"),
            *f"{sizes} -seq_length 100 -threads {threads}".split(),
        ]
        run = self.workspace.run_ours("onmt-preprocess", flags, threads)
        return Timing(run.seconds, run.peak_mib)
