"""The job of config/dense-tagger.yml, against PyTorch's nn.LSTM."""

import argparse
import re
from pathlib import Path

from benchmark.benchmark import Benchmark, Timing, positive
from benchmark.process import Command
from benchmark.workspace import CONFIG, Workspace

WARM_UP_STEPS = 1
SEQUENCES = 168  # Whole batches of 24, and nearly the job's 180.


class DenseTagger(Benchmark):
    summary = "train 7 LSTM layers of 24 on batches of 24 x 5,000 frames, against plain PyTorch"
    target = 2.0

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.folder = workspace.folder / "dense"
        self.folder.mkdir(exist_ok=True)
        flags: list[str | Path] = ["-data_type", "feattext", "-save_data", self.folder / "data"]
        for name, sequences in [("train", SEQUENCES), ("valid", 2)]:
            prefix = self.folder / name
            workspace.run_peer("benchmark.dense_job", [prefix, sequences], 1)
            flags += [f"-{name}_src", f"{prefix}.npy", f"-{name}_tgt", f"{prefix}.tags"]
        workspace.run_ours("onmt-preprocess", flags, 1)

    @classmethod
    def add_options(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--steps", type=positive, default=6, help="timed updates in each run")

    def describe_peer(self) -> str:
        return re.sub(".*(?=PyTorch)", "", super().describe_peer())

    def run_ours(self, threads: int) -> Timing:
        metrics = self.folder / "metrics.jsonl"
        metrics.unlink(missing_ok=True)
        files: Command = ["-data", self.folder / "data", "-save_model", self.folder / "model"]
        steps = WARM_UP_STEPS + self.arguments.steps
        flags = f"-overwrite -train_steps {steps} -report_every 1 -threads {threads}".split()
        recipe: Command = ["-config", CONFIG / "dense-tagger.yml", "-metrics_file", metrics]
        run = self.workspace.run_ours("onmt-train", [*recipe, *files, *flags], threads)
        return Timing.of_updates(metrics, WARM_UP_STEPS, run.peak_mib)

    def run_peer(self, threads: int) -> Timing:
        return self.fastest_peer("tagger", lambda precision: self._run_peer_in(precision, threads))

    def _run_peer_in(self, precision: str, threads: int) -> Timing:
        arguments: Command = [self.folder / "train", WARM_UP_STEPS, self.arguments.steps, precision]
        run = self.workspace.run_peer("benchmark.peer.tagger", arguments, threads)
        seconds = run.number(r"Timed steps took ([\d.]+) s")
        return Timing(seconds, run.peak_mib, int(run.number(r"Timed steps had (\d+) frames")))
