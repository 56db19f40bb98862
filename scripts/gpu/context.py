"""What the GPU benchmarks share: the corpus, starting PyTorch, and reporting the times."""

import json
import os
import re
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from benchmark.errors import BenchmarkError
from benchmark.models import ReferenceModel
from benchmark.prepared_data import PreparedData, prepare
from benchmark.process import Command, Finished, available_cores, run
from benchmark.workspace import Workspace
from gpu import synthetic_corpus

CORES = len(available_cores())
PRECISIONS = ["fp32", "tf32", "bf16", "fp16"]


@dataclass(frozen=True)
class GpuContext:
    workspace: Workspace
    is_synthetic: bool
    is_rehearsal: bool
    precision: str
    torch_python: str | None

    @classmethod
    def from_environment(cls) -> "GpuContext":
        """scripts/gpu/run.sh supplies the defaults."""
        precision = os.environ.get("ONMT_PRECISION") or "fp32"
        if precision not in PRECISIONS:
            raise BenchmarkError(
                f"ONMT_PRECISION is {precision}; use one of {', '.join(PRECISIONS)}"
            )
        python = os.environ.get("ONMT_TORCH")
        if python and not shutil.which(python):
            raise BenchmarkError(f"ONMT_TORCH names {python}, which is not a program")
        folder = Path(os.environ["ONMT_BENCH_WORK"])
        corpus = os.environ.get("MULTI30K")
        return cls(
            Workspace(Path(os.environ["ONMT_BIN"]), Path(corpus or folder), folder),
            is_synthetic=not corpus,
            is_rehearsal=bool(os.environ.get("ONMT_REHEARSAL")),
            precision=precision,
            torch_python=shutil.which(python) if python else None,
        )

    @property
    def device_flags(self) -> Command:
        return ["-gpuid", 1, "-precision", self.precision]

    def prepare(self, model: ReferenceModel) -> PreparedData:
        if self.is_synthetic:
            size = synthetic_corpus.TINY if self.is_rehearsal else synthetic_corpus.MULTI30K
            synthetic_corpus.write(self.workspace.corpus, size)
        print(f"{'A synthetic corpus' if self.is_synthetic else 'Multi30k'}, {self.precision}")
        return prepare(self.workspace, _shrunk(model) if self.is_rehearsal else model, None)

    def run_peer(self, program: str, job: Mapping[str, object]) -> Finished | None:
        """Runs gpu.peer.PROGRAM, unless there is no PyTorch."""
        if self.torch_python is None:
            return None
        path = self.workspace.folder / "peer-job.json"
        device = "cpu" if self.is_rehearsal else "cuda"
        path.write_text(json.dumps({"device": device, "precision": self.precision, **job}))
        finished = run(
            [self.torch_python, "-m", f"gpu.peer.{program}", path],
            CORES,
            self.workspace.folder / "peer.log",
            {"LD_LIBRARY_PATH": os.environ["ONMT_HOST_LIBRARY_PATH"]},
        )
        return checked(finished)

    def compare(self, ours: Mapping[str, float], peer: Finished | None, unit: str) -> float | None:
        """Prints the seconds of each of our variants, and returns the best ratio."""
        if peer is None or self.is_rehearsal:
            print(f"  onmt ran {'; '.join(ours)}")
            return None
        peer_seconds = peer.number(r"Median: ([\d.]+) s")
        print(f"  {peer.find_all('PyTorch .* on .*')[0]}: {peer_seconds:.6f} s {unit}")
        for name, seconds in ours.items():
            print(f"  onmt {name}: {seconds:.6f} s {unit}, {peer_seconds / seconds:.2f} x")
        return peer_seconds / min(ours.values())


def checked(finished: Finished) -> Finished:
    """Copies the output to the log, and refuses a run that dropped its fast path."""
    print(re.sub(r".*Batch of lines.*\n", "", finished.output), file=sys.stderr)
    if dropped := re.search(r"-\w+ is turned off.*", finished.output):
        raise BenchmarkError(dropped[0])
    return finished


def _shrunk(model: ReferenceModel) -> ReferenceModel:
    flags = re.sub(r"-(rnn_size|word_vec_size) \d+", "", model.our_flags)
    return replace(
        model,
        preprocess_flags=re.sub(r"(-subword_size) \d+", r"\1 48", model.preprocess_flags),
        our_flags=f"{flags} -rnn_size 8 -word_vec_size 8",
        size=8,
    )
