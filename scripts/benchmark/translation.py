"""Decoding benchmarks. Both sides load the same trained weights of the small model."""

import argparse
import os
from pathlib import Path

from benchmark.benchmark import Benchmark, Timing
from benchmark.errors import BenchmarkError
from benchmark.models import SMALL
from benchmark.prepared_data import prepare
from benchmark.process import Command, Finished, available_cores
from benchmark.workspace import Workspace, read_lines, write_lines

BEAM_SIZE = 5
SEARCH: Command = ["-beam_size", BEAM_SIZE, "-batch_size", 30]
BEAM_PRUNE = 3
TRAINING_EPOCHS = 4
FAST_TRAINING = ["-sampled_gradient"]  # For the models that decode.
# The searches stop by different rules, so some lines differ. With wrong weights nearly all would.
MIN_AGREEMENT = 0.5
MAX_BLEU_DEFICIT = 0.5  # About what the rounding of either side moves BLEU by on a small sample.


def check_bleu(workspace: Workspace, reference: Path, ours: Path, peer: Path) -> None:
    """In int8 the sides round differently, so a race counts only if our quality keeps up."""
    our_bleu, peer_bleu = (workspace.bleu(reference, output) for output in (ours, peer))
    print(f"  BLEU: onmt {our_bleu:.2f}, peer {peer_bleu:.2f}")
    if our_bleu < peer_bleu - MAX_BLEU_DEFICIT:
        raise BenchmarkError(f"our BLEU is more than {MAX_BLEU_DEFICIT} below the peer's")


def _trained_model(workspace: Workspace) -> Path:
    if ready := os.environ.get("ONMT_BENCH_MODEL"):
        if not Path(ready).is_file():
            raise BenchmarkError(f"ONMT_BENCH_MODEL names {ready}, which is not a file")
        return Path(ready)

    path = workspace.folder / "small-trained.safetensors"
    if not path.exists():
        print(f"Training {path} for {TRAINING_EPOCHS} epochs, this once", flush=True)
        data = prepare(workspace, SMALL, validation_lines=None)
        data.train(["-end_epoch", TRAINING_EPOCHS, *FAST_TRAINING], len(available_cores()))
        data.best_model.rename(path)
    return path


class DecodingBenchmark(Benchmark):
    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        folder = workspace.folder
        self.source = write_lines(folder / "test.de", self.source_lines())
        self.our_output = folder / "test.onmt.en"
        self.peer_output = folder / "test.peer.en"
        self.our_model = _trained_model(workspace)
        self.peer_model = folder / "peer-model.pt"
        self.subwords = folder / "peer-subwords.model"
        workspace.run_peer(
            "benchmark.peer.convert", [self.our_model, self.peer_model, self.subwords], 1
        )

    def source_lines(self) -> list[str]:
        return self.workspace.corpus_lines("test_2016_flickr.de")

    def model_flags(self) -> Command:
        return ["-model", self.our_model]

    def translate_with_ours(self, threads: int) -> Finished:
        files: Command = [*self.model_flags(), "-src", self.source, "-output", self.our_output]
        flags = [*files, *SEARCH, "-length_penalty", "average", "-threads", threads, "-raw"]
        return self.workspace.run_ours("onmt-translate", flags, threads)

    def translate_with_peer(self, module: str, threads: int, *first: str) -> Finished:
        flags: Command = [
            *("-model", self.peer_model, "-src", self.source, "-output", self.peer_output),
            *("-transforms", "sentencepiece"),
            *("-src_subword_model", self.subwords, "-tgt_subword_model", self.subwords),
        ]
        return self.workspace.run_peer(module, [*first, *flags, *SEARCH], threads)


class Translate(DecodingBenchmark):
    summary = "translate Multi30k test2016 with beam 5, loading excluded"
    target = 1.8

    def run_ours(self, threads: int) -> Timing:
        run = self.translate_with_ours(threads)
        seconds = run.number(r"Translated .* in ([\d.]+) s")
        return Timing(seconds, run.peak_mib, self._count_subwords(self.our_output))

    def run_peer(self, threads: int) -> Timing:
        return self.fastest_peer("translate", lambda p: self._run_peer_in(p, threads))

    def _run_peer_in(self, precision: str, threads: int) -> Timing:
        run = self.translate_with_peer("benchmark.peer.translate", threads, precision)
        tokens = self._count_subwords(self.peer_output)
        return Timing(run.number(r"Translation took ([\d.]+) s"), run.peak_mib, tokens)

    def finish(self) -> None:
        references = self.workspace.corpus_lines("test_2016_flickr.en")
        reference = write_lines(self.workspace.folder / "test.en", references)
        check_bleu(self.workspace, reference, self.our_output, self.peer_output)
        pairs = zip(read_lines(self.our_output), read_lines(self.peer_output), strict=True)
        agreement = sum(ours == peer for ours, peer in pairs) / len(references)
        print(f"  {agreement:.1%} identical lines")
        if agreement < MIN_AGREEMENT:
            raise BenchmarkError(
                f"{self.our_output} and {self.peer_output} mostly disagree,"
                " so the two sides did not run the same model"
            )

    def _count_subwords(self, text: Path) -> int:
        run = self.workspace.run_peer("benchmark.peer.count_subwords", [self.subwords, text], 1)
        return int(run.number(r"(\d+) subwords"))


class TranslateInt8(Translate):
    summary = "the same, with int8, a shortlist and pruned beams"
    target = 8.0

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        data = prepare(workspace, SMALL, validation_lines=None)
        listed = workspace.folder / "small-shortlist.safetensors"
        self.fast_model = workspace.folder / "small-int8.safetensors"
        jobs: list[Command] = [
            ["shortlist", self.our_model, "-data", data.path, "-output_model", listed],
            ["quantize", listed, "-output_model", self.fast_model],
        ]
        for job in jobs:
            workspace.run_ours("onmt-model", [*job, "-force"], 1)

    def model_flags(self) -> Command:
        return ["-model", self.fast_model, "-beam_prune", BEAM_PRUNE]


class Startup(DecodingBenchmark):
    summary = "translate one line, from process start to exit"
    target = 50.0

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.run_ours(1)  # These runs warm the file cache.
        self.run_peer(1)

    def source_lines(self) -> list[str]:
        return super().source_lines()[:1]

    def run_ours(self, threads: int) -> Timing:
        run = self.translate_with_ours(threads)
        return Timing(run.seconds, run.peak_mib)

    def run_peer(self, threads: int) -> Timing:
        run = self.translate_with_peer("onmt.bin.translate", threads)
        return Timing(run.seconds, run.peak_mib)

    def finish(self) -> None:
        print(f"onmt wrote: {read_lines(self.our_output)[0]}")
        print(f"peer wrote: {read_lines(self.peer_output)[0]}")
