"""Where the programs, the corpus and the work files are, and how each side is started."""

import gzip
import json
import os
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from benchmark.errors import BenchmarkError
from benchmark.kernels import Limits
from benchmark.process import Command, Finished, run

CONFIG = Path(__file__).resolve().parents[2] / "config"

_PEER_ENVIRONMENT = {
    # With stock malloc, the peer spends up to a third of its time on page faults.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(16 << 30),
    # The peer's checkpoints are pickles. It loads only the one that benchmark.peer.convert wrote.
    "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
    "CUDA_VISIBLE_DEVICES": "",
    "PYTHONWARNINGS": "ignore",
}


def peer_environment(threads: int) -> dict[str, str]:
    return _PEER_ENVIRONMENT | {"OMP_NUM_THREADS": str(threads), "MKL_NUM_THREADS": str(threads)}


def empty_folder(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir()
    return folder


def write_lines(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def read_lines(path: Path) -> list[str]:
    data = path.read_bytes()
    text = (gzip.decompress(data) if path.suffix == ".gz" else data).decode()
    return text.removesuffix("\n").split("\n")


@dataclass(frozen=True)
class Workspace:
    programs: Path
    corpus: Path
    folder: Path
    best_limits: dict[int, Limits] = field(default_factory=dict)  # By core count.

    @classmethod
    def from_environment(cls) -> "Workspace":
        """scripts/benchmark.sh supplies the defaults."""
        names = ["ONMT_BIN", "MULTI30K", "ONMT_BENCH_WORK"]
        programs, corpus, folder = (Path(os.environ[name]).resolve() for name in names)
        workspace = cls(programs, corpus, folder)
        workspace.folder.mkdir(parents=True, exist_ok=True)
        return workspace

    def corpus_lines(self, name: str) -> list[str]:
        for path in [self.corpus / name, self.corpus / f"{name}.gz"]:
            if path.is_file():
                return read_lines(path)
        raise BenchmarkError(f"{self.corpus} has no {name}; set MULTI30K to the corpus's folder")

    def run_ours(self, program: str, arguments: Command, threads: int) -> Finished:
        path = self.programs / program
        if not path.is_file():
            raise BenchmarkError(f"{path} is missing; build it, or correct ONMT_BIN")
        return run([path, *arguments], threads, self.folder / f"{program}.log", {})

    def run_peer(
        self, module: str, arguments: Command, threads: int, settings: dict[str, str] | None = None
    ) -> Finished:
        command: Command = [sys.executable, "-m", module, *arguments]
        environment = peer_environment(threads) | (settings or {})
        return run(command, threads, self.folder / f"{module}.log", environment)

    def describe_peer(self) -> str:
        return self.run_peer("benchmark.peer.version", [], 1).find_all("OpenNMT-py .*")[0]

    def limits(self, cores: int) -> Limits | None:
        """The limits per core while `cores` cores are busy, or None if the tests are not built.

        A shared machine's speed varies, so this keeps the best rates measured so far.
        """
        program = self.programs.parent / "tests" / "machine_limits"
        if not program.is_file():
            return None
        output = run([program, cores], cores, self.folder / "machine_limits.log", {}).output
        best = self.best_limits.setdefault(cores, {})
        for name, rate in json.loads(output).items():
            best[name] = max(best.get(name, 0), rate / cores)
        return best

    def bleu(self, reference: Path, output: Path) -> float:
        flags: Command = [reference, "--input", output, "--score-only", "--width", 2]
        return self.run_peer("sacrebleu", flags, 1).number(r"\d+\.\d+")
