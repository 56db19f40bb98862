"""Benchmarks against two decoders that are built for speed: CTranslate2 and Marian's."""

import argparse
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import ClassVar

from benchmark.benchmark import Benchmark, Timing
from benchmark.errors import BenchmarkError
from benchmark.machine import HAS_AMX
from benchmark.models import SMALL
from benchmark.prepared_data import prepare
from benchmark.process import Command, Finished, available_cores
from benchmark.stored import Fact
from benchmark.translation import BEAM_SIZE, FAST_TRAINING, MIN_AGREEMENT, check_bleu
from benchmark.workspace import CONFIG, Workspace, read_lines, write_lines

INT8_BATCH_TARGET = 3.0 if HAS_AMX else 1.7
INT8_SINGLE_TARGET = 2.0


@dataclass(frozen=True)
class Size:
    heads: int
    training: str  # Flags that train just long enough for translations of a natural length.
    batched_lines: int
    single_lines: int


SIZES = {
    "tiny": Size(
        4, "-train_steps 1500 -warmup_steps 300 -max_tokens 1500 -dropout 0.1", 1000, 1000
    ),
    "base": Size(
        8,
        "-train_steps 250 -warmup_steps 50 -max_tokens 1000 -accum_count 1 -learning_rate 0.0005",
        1000,
        100,
    ),
}


class DecoderBenchmark(Benchmark):
    """Beam search without a length penalty, on the start of test2016."""

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.source = workspace.folder / "test.de"
        self.reference = workspace.folder / "test.en"
        self.our_output = workspace.folder / "test.onmt.en"
        self.peer_output = workspace.folder / "test.peer.en"
        self.our_model = Path()
        self.precision = "float32"
        self.batch_size = 32

    def prepare_variant(self, model: Path, precision: str, lines: int, batch_size: int) -> str:
        for path in [self.source, self.reference]:
            write_lines(path, self.workspace.corpus_lines(f"test_2016_flickr{path.suffix}")[:lines])
        self.our_model, self.precision, self.batch_size = model, precision, batch_size
        if precision == "int8":
            self.our_model = self.workspace.folder / "int8.safetensors"
            flags: Command = ["quantize", model, "-output_model", self.our_model, "-force"]
            self.workspace.run_ours("onmt-model", flags, 1)
        return f"{precision}, {lines} sentences {'singly' if batch_size == 1 else 'in batches'}"

    def run_ours(self, threads: int) -> Timing:
        flags: Command = [
            *("-model", self.our_model, "-src", self.source, "-output", self.our_output),
            *("-beam_size", BEAM_SIZE, "-length_norm", 0, "-max_sent_length", 50),
            *("-threads", threads, "-raw"),
            *(["-batch_size", "1"] if self.batch_size == 1 else []),
        ]
        return self.timing_of(self.workspace.run_ours("onmt-translate", flags, threads))

    @staticmethod
    def timing_of(run: Finished) -> Timing:
        seconds = run.number(r"tokens\)? in ([\d.]+) s")
        return Timing(seconds, run.peak_mib, int(run.number(r"(\d+) tokens\)? in")))

    def check_agreement(self) -> None:
        """Equal fp32 output shows that the weights match."""
        ours, peer = read_lines(self.our_output), read_lines(self.peer_output)
        agreement = sum(a == b for a, b in zip(ours, peer, strict=True)) / len(ours)
        print(f"  {agreement:.1%} identical lines")
        if self.precision == "int8":
            check_bleu(self.workspace, self.reference, self.our_output, self.peer_output)
        elif agreement < MIN_AGREEMENT:
            raise BenchmarkError(f"{self.our_output} and {self.peer_output} mostly disagree")


@dataclass(frozen=True)
class Ctranslate2Settings:
    batch_size: int
    inter_threads: int
    uses_mkl: bool = True
    packs_weights: bool = True
    leaves_cores_idle: bool = False  # One sentence at a time can be far faster on one thread.

    @classmethod
    def first_try(cls, batch_size: int, threads: int) -> "Ctranslate2Settings":
        is_single = batch_size == 1
        return cls(
            batch_size, 1 if is_single else threads, leaves_cores_idle=is_single and threads > 1
        )

    def intra_threads(self, threads: int) -> int:
        return 1 if self.leaves_cores_idle else threads // self.inter_threads

    def environment(self) -> dict[str, str]:
        return {
            "CT2_USE_MKL": str(int(self.uses_mkl)),
            "CT2_PACKED_GEMM": str(int(self.packs_weights)),
        }


Change = Callable[[Ctranslate2Settings], Ctranslate2Settings]
LIBRARY_CHANGES: list[Change] = [
    lambda s: replace(s, packs_weights=False),
    lambda s: replace(s, uses_mkl=False),
]
BATCH_CHANGES: list[Change] = [
    lambda s: replace(s, inter_threads=1, leaves_cores_idle=False),
    lambda s: replace(s, batch_size=100) if s.batch_size > 1 else s,
    lambda s: replace(s, batch_size=16) if s.batch_size > 1 else s,
]


def fastest_settings(
    best: Ctranslate2Settings,
    run: Callable[[Ctranslate2Settings], Timing],
    changes: Sequence[Change] = (*LIBRARY_CHANGES, *BATCH_CHANGES),
) -> Ctranslate2Settings:
    """Changes one setting at a time, and keeps each change that helps."""
    min_seconds = run(best).seconds
    for change in changes:
        other = change(best)
        if other != best and (seconds := run(other).seconds) < min_seconds:
            best, min_seconds = other, seconds
    print(f"  the peer is fastest with {best}", flush=True)
    return best


class TransformerTranslate(DecoderBenchmark):
    summary = "translate with the tiny and the base Transformer in fp32, against CTranslate2"
    target = 1.2
    sizes: ClassVar[list[str]] = list(SIZES)
    precisions: ClassVar[list[str]] = ["float32"]
    batch_sizes: ClassVar[list[int]] = [32, 1]

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.peer_folder = workspace.folder / "ctranslate2"
        self.variant = ""

    @classmethod
    def add_options(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--sizes", nargs="+", choices=list(SIZES), default=cls.sizes)

    def describe_peer(self) -> str:
        return "CTranslate2"

    def variants(self) -> Iterator[str]:
        for name in self.arguments.sizes:
            size, model = SIZES[name], self._trained(name)
            flags: Command = [model, self.peer_folder, size.heads]
            self.workspace.run_peer("benchmark.peer.to_ctranslate2", flags, 1)
            for precision, batch in itertools.product(self.precisions, self.batch_sizes):
                lines = size.batched_lines if batch > 1 else size.single_lines
                self.variant = f"{name}, {self.prepare_variant(model, precision, lines, batch)}"
                yield self.variant
                self.check_agreement()

    def _trained(self, name: str) -> Path:
        path = self.workspace.folder / f"transformer-{name}-trained.safetensors"
        if not path.exists():
            print(f"Training {path}, this once", flush=True)
            data = prepare(self.workspace, replace(SMALL, our_flags=""), validation_lines=None)
            flags = ["-config", str(CONFIG / f"transformer-{name}.yml"), *FAST_TRAINING]
            data.train([*flags, *SIZES[name].training.split()], len(available_cores()))
            data.best_model.rename(path)
        return path

    def run_peer(self, threads: int) -> Timing:
        def find() -> Fact:
            first = Ctranslate2Settings.first_try(self.batch_size, threads)
            return asdict(fastest_settings(first, lambda s: self._run_peer_with(s, threads)))

        best = self.store.get(f"CTranslate2, {self.variant}, threads {threads}", find)
        return self._run_peer_with(Ctranslate2Settings(**best), threads)

    def _run_peer_with(self, settings: Ctranslate2Settings, threads: int) -> Timing:
        arguments: Command = [
            *(self.peer_folder, self.source, self.peer_output, self.precision, BEAM_SIZE),
            *(settings.batch_size, settings.inter_threads, settings.intra_threads(threads)),
        ]
        environment = settings.environment()
        module = "benchmark.peer.ctranslate2_translate"
        return self.timing_of(self.workspace.run_peer(module, arguments, threads, environment))


class TransformerInt8(TransformerTranslate):
    summary = "translate in batches with Transformer base in int8, against CTranslate2"
    target = INT8_BATCH_TARGET
    sizes: ClassVar[list[str]] = ["base"]
    precisions: ClassVar[list[str]] = ["int8"]
    batch_sizes: ClassVar[list[int]] = [32]


class TransformerInt8Single(TransformerInt8):
    summary = "the same, one sentence at a time"
    target = INT8_SINGLE_TARGET
    batch_sizes: ClassVar[list[int]] = [1]


class MarianTranslate(DecoderBenchmark):
    summary = "translate with an imported MarianMT model, against Marian's decoder"

    @classmethod
    def add_options(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="a German to English MarianMT model")

    def describe_peer(self) -> str:
        return "Marian"

    def variants(self) -> Iterator[str]:
        folder, work = self.arguments.folder, self.workspace.folder
        model = work / "marian.safetensors"
        self.workspace.run_peer("benchmark.peer.to_marian", [folder, work / "marian"], 1)
        files: Command = ["-f", work / "marian" / "model.npz", "-t", work / "marian" / "int8.bin"]
        self.workspace.run_peer("pymarian", ["convert", *files, "-g", "intgemm8"], 1)
        flags: Command = ["-model", work / "marian" / "folder", "-output_model", model, "-force"]
        self.workspace.run_ours("onmt-model", ["import", *flags], 1)
        for precision in ["float32", "int8"]:
            yield self.prepare_variant(model, precision, 1000, 32)
            self.check_agreement()

    def run_peer(self, threads: int) -> Timing:
        folder = self.workspace.folder / "marian"
        arguments: Command = [
            *(self.arguments.folder / "source.spm", self.source, self.peer_output),
            *("--models", folder / ("int8.bin" if self.precision == "int8" else "model.npz")),
            *("--vocabs", folder / "vocabulary.yml", folder / "vocabulary.yml"),
            *("--beam-size", BEAM_SIZE, "--cpu-threads", threads, "--workspace", 128, "--quiet"),
            *("--mini-batch", self.batch_size, "--maxi-batch", 100, "--maxi-batch-sort", "src"),
        ]
        module = "benchmark.peer.marian_translate"
        return self.timing_of(self.workspace.run_peer(module, arguments, threads))
