"""Races with pretrained models: against CTranslate2 in translation, and PEFT in fine-tuning."""

import argparse
import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import ClassVar

from benchmark.benchmark import Benchmark, Timing
from benchmark.decoders import (
    BATCH_CHANGES,
    INT8_BATCH_TARGET,
    INT8_SINGLE_TARGET,
    LIBRARY_CHANGES,
    Ctranslate2Settings,
    DecoderBenchmark,
    fastest_settings,
)
from benchmark.errors import BenchmarkError
from benchmark.kernels import recording
from benchmark.machine import PRECISIONS
from benchmark.process import Command, Finished, available_cores
from benchmark.stored import Fact
from benchmark.translation import check_bleu
from benchmark.workspace import Workspace, empty_folder, read_lines, write_lines

T5_SMALL = "google-t5/t5-small"
T5_INSTRUCTION = "translate English to German: "
ENGLISH_TO_GERMAN: Command = ["-src_lang", "en", "-tgt_lang", "de"]
BEAM_SIZE = 4
LORA_RANK = 8


def news(workspace: Workspace, language: str, lines: int | None = None) -> Path:
    """The first lines of newstest2017, in English or German."""
    path = Path(os.environ["WMT17"]) / {"en": "source.en.gz", "de": "reference.de.gz"}[language]
    if not path.is_file():
        raise BenchmarkError(f"there is no {path}; set WMT17 to the folder of newstest2017")
    return write_lines(workspace.folder / f"news.{language}", read_lines(path)[:lines])


def fine_tune_t5(workspace: Workspace, pairs: int, threads: int) -> tuple[Path, Timing]:
    """Runs the manual's two commands on the first pairs of Multi30k, and times them."""
    folder = empty_folder(workspace.folder / "t5-tuned")
    source, target = (
        write_lines(folder / f"train.{code}", workspace.corpus_lines(f"train.{code}")[:pairs])
        for code in ["en", "de"]
    )
    jobs: dict[str, Command] = {
        "onmt-preprocess": [
            *("-vocab_from", f"hf:{T5_SMALL}", "-train_src", source, "-train_tgt", target),
            *("-save_data", folder / "own"),
        ],
        "onmt-train": [
            *("-data", folder / "own", "-train_from", f"hf:{T5_SMALL}", "-lora_rank", LORA_RANK),
            *("-save_model", folder / "tuned"),
        ],
    }
    runs = [workspace.run_ours(program, flags, threads) for program, flags in jobs.items()]
    timing = Timing(sum(run.seconds for run in runs), max(run.peak_mib for run in runs))
    return folder / "tuned", timing


class PretrainedTranslate(Benchmark):
    """Loading is not timed. Nor is the peer's tokenizing, which is done beforehand."""

    target = 1.5
    lines: ClassVar[int]
    precisions: ClassVar[list[str]]
    batch_size: ClassVar[int] = 32  # The peer's first try. With 1, both sides go singly.

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.source = news(workspace, "en", self.lines)
        self.tokens = workspace.folder / "news.tokens"
        self.precision = ""
        self.our_model = self.peer_model = ""
        self.instruction = ""
        self.our_flags: Command = []
        self.peer_flags: Command = []
        self.our_output = workspace.folder / "news.onmt.de"
        self.peer_output = workspace.folder / "news.peer.de"

    def describe_peer(self) -> str:
        return "CTranslate2"

    def converted(self) -> Path:
        return self.workspace.folder / f"{Path(self.peer_model).name}-ct2-{self.precision}"

    def variants(self) -> Iterator[str]:
        files: Command = [self.peer_model, self.source, self.tokens]
        flags: Command = ["tokenize", *files, "--instruction", self.instruction]
        self.workspace.run_peer("benchmark.peer.transformers_text", flags, 1)
        for precision in self.precisions:
            self.precision = precision
            if not self.converted().exists():
                flags = ["--model", self.peer_model, "--output_dir", self.converted()]
                flags = [*flags, "--quantization", self.precision]
                self.workspace.run_peer("ctranslate2.converters.transformers", flags, 1)
            yield self.precision
            self.check_quality()

    def check_quality(self) -> None:
        reference = news(self.workspace, "de", self.lines)
        check_bleu(self.workspace, reference, self.our_output, self.peer_output)

    def run_ours(self, threads: int) -> Timing:
        flags: Command = [
            *("-model", self.our_model, "-src", self.source, *ENGLISH_TO_GERMAN, *self.our_flags),
            *("-output", self.our_output, "-beam_size", BEAM_SIZE),
            *("-quantize", "int8" if self.precision == "int8" else "none", "-threads", threads),
            "-raw",
            *(["-batch_size", "1"] if self.batch_size == 1 else []),
        ]
        return DecoderBenchmark.timing_of(self.workspace.run_ours("onmt-translate", flags, threads))

    def run_peer(self, threads: int) -> Timing:
        def find() -> Fact:
            # The wrong matrix library can be twenty times as slow, so a few lines choose it.
            few = write_lines(self.tokens.with_suffix(".few"), read_lines(self.tokens)[:12])
            first = fastest_settings(
                Ctranslate2Settings.first_try(self.batch_size, threads),
                lambda s: self._run_peer_with(s, threads, few),
                LIBRARY_CHANGES,
            )
            return asdict(
                fastest_settings(
                    first, lambda s: self._run_peer_with(s, threads, self.tokens), BATCH_CHANGES
                )
            )

        name = f"{self.converted().name}{', singly' * (self.batch_size == 1)}, threads {threads}"
        best = Ctranslate2Settings(**self.store.get(name, find))
        return self._run_peer_with(best, threads, self.tokens)

    def _run_peer_with(self, settings: Ctranslate2Settings, threads: int, tokens: Path) -> Timing:
        flags: Command = [
            *(self.converted(), tokens, self.peer_output),
            *("--precision", self.precision, "--beam_size", BEAM_SIZE, *self.peer_flags),
            *("--batch_size", settings.batch_size, "--inter_threads", settings.inter_threads),
            *("--intra_threads", settings.intra_threads(threads)),
        ]
        module = "benchmark.peer.ctranslate2_tokens"
        run = self.workspace.run_peer(module, flags, threads, settings.environment())
        return DecoderBenchmark.timing_of(run)


class T5Translate(PretrainedTranslate):
    summary = "translate 300 news lines with t5-small in fp32 and int8, against CTranslate2"
    lines = 300
    precisions: ClassVar[list[str]] = ["float32", "int8"]

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.our_model, self.peer_model = f"hf:{T5_SMALL}", T5_SMALL
        self.instruction = T5_INSTRUCTION


class T5Int8(T5Translate):
    summary = "t5-translate in int8 alone"
    target = INT8_BATCH_TARGET
    precisions: ClassVar[list[str]] = ["int8"]


class T5Int8Single(T5Int8):
    summary = "the same, one sentence at a time"
    target = INT8_SINGLE_TARGET
    lines = 100
    batch_size = 1

    def check_quality(self) -> None:
        """BLEU on so few lines is mostly noise, so the gate is that of t5-int8."""
        batched = T5Int8(self.workspace, self.arguments)
        for _ in batched.variants():
            with recording(None):
                batched.run_ours(1)
            batched.run_peer(1)


class NllbTranslate(PretrainedTranslate):
    summary = "translate with random weights of NLLB-600M's shape in int8, against CTranslate2"
    lines = 120
    precisions: ClassVar[list[str]] = ["int8"]
    tokens_per_line = 32

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        folder = workspace.folder / "random-nllb"
        if not (folder / "model.safetensors").exists():
            texts = [news(workspace, "en"), news(workspace, "de")]
            workspace.run_peer("benchmark.peer.random_nllb", [folder, *texts], 1)
            news(workspace, "en", self.lines)
        self.our_model = self.peer_model = str(folder)
        length = self.tokens_per_line
        self.our_flags = ["-min_length", length, "-max_sent_length", length]
        self.peer_flags = ["--min_length", length, "--max_length", length]
        self.peer_flags = [*self.peer_flags, "--target_prefix", "deu_Latn"]

    def check_quality(self) -> None:
        """Random weights have none."""


class T5FineTune(Benchmark):
    """onmt translates with both sides' results, so that only the training differs."""

    summary = "fine-tune t5-small with LoRA on 2,000 Multi30k pairs, against PEFT"
    target = 2.0
    has_stored_peer = True
    pairs = 2000
    trial_pairs = 64  # These choose the peer's precision.

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.tuned = Path()
        self.adapter = workspace.folder / "peft-adapter"
        self.peer_bleu = 0.0

    def describe_peer(self) -> str:
        return "transformers with PEFT"

    def run_ours(self, threads: int) -> Timing:
        self.tuned, timing = fine_tune_t5(self.workspace, self.pairs, threads)
        return timing

    def run_peer(self, threads: int) -> Timing:
        def find() -> Fact:
            precision = min(
                PRECISIONS, key=lambda p: self._train_peer(self.trial_pairs, p, threads).seconds
            )
            run = self._train_peer(self.pairs, precision, threads)
            costs = {"seconds": round(run.seconds, 1), "peak_mib": round(run.peak_mib)}
            return {"precision": precision, **costs, "bleu": self._bleu(self.adapter)}

        peer = self.store.get(f"PEFT, threads {threads}", find)
        self.peer_bleu = max(self.peer_bleu, peer["bleu"])
        return Timing(peer["seconds"], peer["peak_mib"])

    def _train_peer(self, pairs: int, precision: str, threads: int) -> Finished:
        data = [self._lines(f"train.{code}", pairs) for code in ["en", "de"]]
        flags: Command = [T5_SMALL, T5_INSTRUCTION, *data, self.adapter, LORA_RANK, precision]
        return self.workspace.run_peer("benchmark.peer.peft_fine_tune", flags, threads)

    def _lines(self, name: str, count: int | None = None) -> Path:
        lines = self.workspace.corpus_lines(name)[:count]
        return write_lines(self.workspace.folder / f"t5-{name}", lines)

    def _bleu(self, model: Path) -> float:
        output = self.workspace.folder / "test.tuned.de"
        files: Command = ["-src", self._lines("test_2016_flickr.en"), "-output", output]
        flags: Command = ["-model", model, *files, *ENGLISH_TO_GERMAN]
        with recording(None):
            self.workspace.run_ours("onmt-translate", flags, len(available_cores()))
        return self.workspace.bleu(self._lines("test_2016_flickr.de"), output)

    def finish(self) -> None:
        bleu = self._bleu(self.tuned)
        print(f"BLEU on test2016: onmt {bleu:.2f}, peer {self.peer_bleu:.2f}")
        if bleu < self.peer_bleu:
            raise BenchmarkError("our BLEU is below the peer's")
