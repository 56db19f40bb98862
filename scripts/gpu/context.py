"""What the GPU benchmarks share: the corpus, starting PyTorch, and reporting the times."""

import json
import os
import re
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from benchmark.errors import BenchmarkError
from benchmark.models import TRANSFORMER_BASE, ReferenceModel
from benchmark.prepared_data import PreparedData, prepare
from benchmark.process import Command, Finished, available_cores, run
from benchmark.workspace import Workspace
from gpu import synthetic_corpus

CORES = len(available_cores())
PRECISIONS = ["fp32", "tf32", "bf16", "fp16"]
# Batches of 8,000 tokens fill a large card.
BASE = replace(
    TRANSFORMER_BASE,
    our_flags=TRANSFORMER_BASE.our_flags.replace(
        "-max_batch_size 128 -max_tokens 1500", "-max_batch_size 1000 -max_tokens 8000"
    ).replace("-learning_rate 0.0001", "-learning_rate 0.0003"),
)

# The seconds of each round, by variant.
Timings = Mapping[str, list[float]]


@dataclass(frozen=True)
class GpuContext:
    workspace: Workspace
    is_synthetic: bool
    is_rehearsal: bool
    precisions: list[str]
    torch_python: str | None

    @classmethod
    def from_environment(cls) -> "GpuContext":
        """scripts/gpu/run.sh supplies the defaults."""
        precision = os.environ.get("ONMT_PRECISION")
        if precision and precision not in PRECISIONS:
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
            precisions=[precision] if precision else ["tf32", "bf16"],
            torch_python=shutil.which(python) if python else None,
        )

    def prepare(self, model: ReferenceModel) -> PreparedData:
        if self.is_synthetic:
            size = synthetic_corpus.TINY if self.is_rehearsal else synthetic_corpus.MULTI30K
            synthetic_corpus.write(self.workspace.corpus, size)
        corpus = "a synthetic corpus" if self.is_synthetic else "Multi30k"
        print(f"The model {model.name}, on {corpus}")
        # The peer joins pieces as text, and so cannot write byte pieces.
        if "-subword_size" in model.preprocess_flags:
            model = replace(
                model, preprocess_flags=f"{model.preprocess_flags} -byte_fallback false"
            )
        return prepare(self.workspace, _shrunk(model) if self.is_rehearsal else model, None)

    def run_peer(self, program: str, job: Mapping[str, object]) -> Finished | None:
        """Runs gpu.peer.PROGRAM, unless there is no PyTorch."""
        if self.torch_python is None:
            return None
        path = self.workspace.folder / "peer-job.json"
        device = "cpu" if self.is_rehearsal else "cuda"
        path.write_text(json.dumps({"device": device, "precision": "tf32", **job}))
        finished = run(
            [self.torch_python, "-m", f"gpu.peer.{program}", path],
            CORES,
            self.workspace.folder / "peer.log",
            {"LD_LIBRARY_PATH": os.environ["ONMT_HOST_LIBRARY_PATH"]},
        )
        return checked(finished)

    def race_peer(self, program: str, job: Mapping[str, object]) -> dict[str, Finished]:
        """By precision. It is empty if there is no PyTorch."""
        runs = {p: self.run_peer(program, {**job, "precision": p}) for p in self.precisions}
        return {precision: finished for precision, finished in runs.items() if finished}

    def compare(self, ours: Timings, peers: Mapping[str, Finished], unit: str) -> float | None:
        """Prints each variant's median and range. Returns the peer's best median over ours."""
        theirs = {
            name: json.loads(run.find_all(r"Seconds: (.*)")[0]) for name, run in peers.items()
        }
        if self.is_rehearsal:
            print(f"  onmt ran {'; '.join(ours)}. PyTorch ran {'; '.join(theirs) or 'nothing'}")
            return None
        for side, timings in {"PyTorch": theirs, "onmt": ours}.items():
            for name, seconds in timings.items():
                print(
                    f"  {side} {name}: {median(seconds):.6f} s {unit} "
                    f"({min(seconds):.6f} to {max(seconds):.6f})"
                )
        if not theirs:
            return None
        return float(min(map(median, theirs.values())) / min(map(median, ours.values())))


def on_gpu(precision: str) -> Command:
    return ["-gpuid", 1, "-precision", precision]


def checked(finished: Finished) -> Finished:
    """Copies the output to the log, and refuses a run that dropped its fast path."""
    print(re.sub(r".*Batch of lines.*\n", "", finished.output), file=sys.stderr)
    if dropped := re.search(r"-\w+ is turned off.*", finished.output):
        raise BenchmarkError(dropped[0])
    return finished


def _shrunk(model: ReferenceModel) -> ReferenceModel:
    flags = re.sub(r"-(rnn_size|hidden_size|word_vec_size) \d+", "", model.our_flags)
    flags = re.sub(r"(-(enc_layers|dec_layers|heads|transformer_ff)) \d+", r"\1 2", flags)
    return replace(
        model,
        preprocess_flags=re.sub(r"(-subword_size) \d+", r"\1 48", model.preprocess_flags),
        our_flags=f"{flags} -rnn_size 8 -word_vec_size 8",
        size=8,
    )
