"""Benchmarks two MPI ranks against one rank, on the same batches and with the same result."""

import argparse
import shutil

from benchmark.benchmark import Benchmark, Timing, positive
from benchmark.errors import BenchmarkError
from benchmark.models import SMALL
from benchmark.prepared_data import prepare
from benchmark.process import Command, run
from benchmark.workspace import Workspace

WARM_UP_STEPS = 2
MPIRUN = (
    "mpirun --allow-run-as-root --oversubscribe --bind-to none"
    " --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo -n 2"
)


class Scaling(Benchmark):
    summary = "train the small model on two MPI ranks, against one rank with -accum_count 2"
    target = 1.8
    cores_per_thread = 2
    default_threads = (1,)

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        if not shutil.which("mpirun"):
            raise BenchmarkError(
                "mpirun is missing; install openmpi-bin and libopenmpi-dev, and build"
            )
        self.data = prepare(workspace, SMALL, validation_lines=16)

    @classmethod
    def add_options(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--steps", type=positive, default=60, help="timed updates in each run")

    def describe_peer(self) -> str:
        return "itself on one rank"

    def run_ours(self, threads: int) -> Timing:
        return self._train(MPIRUN.split(), [], threads, cores=2 * threads)

    def run_peer(self, threads: int) -> Timing:
        return self._train([], ["-accum_count", 2], threads, cores=threads)

    def _train(self, launcher: Command, flags: Command, threads: int, cores: int) -> Timing:
        folder = self.data.path.parent
        metrics = folder / "metrics.jsonl"
        metrics.unlink(missing_ok=True)
        files: Command = ["-data", self.data.path, "-save_model", folder / "scaling"]
        steps = WARM_UP_STEPS + self.arguments.steps
        settings = f"{SMALL.our_flags} -train_steps {steps} -threads {threads} -report_every 1"
        command: Command = [*launcher, self.workspace.programs / "onmt-train", *files, "-overwrite"]
        command = [*command, *settings.split(), "-metrics_file", metrics, *flags]
        finished = run(command, cores, folder / "scaling.log", {})
        return Timing.of_updates(metrics, WARM_UP_STEPS, finished.peak_mib)
