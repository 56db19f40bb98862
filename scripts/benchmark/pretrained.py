"""Races with pretrained models: against CTranslate2 in translation, and PEFT in fine-tuning."""

import argparse
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from benchmark.benchmark import Benchmark, Timing
from benchmark.decoders import (
    BATCH_CHANGES,
    LIBRARY_CHANGES,
    Ctranslate2Settings,
    DecoderBenchmark,
    fastest_settings,
)
from benchmark.errors import BenchmarkError
from benchmark.process import Command, available_cores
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
    """Runs the manual's two commands on the first pairs of Multi30k, and returns their CPU time."""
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
    timing = Timing(sum(run.cpu_seconds for run in runs), max(run.peak_mib for run in runs))
    return folder / "tuned", timing


class PretrainedTranslate(Benchmark):
    """Loading is not timed. Nor is the peer's tokenizing, which is done beforehand."""

    target = 1.5
    lines: ClassVar[int]
    precisions: ClassVar[list[str]]

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.source = news(workspace, "en", self.lines)
        self.tokens = workspace.folder / "news.tokens"
        self.precision = ""
        self.our_model = self.peer_model = ""
        self.instruction = ""
        self.our_flags: Command = []
        self.peer_flags: Command = []
        self.best: dict[int, Ctranslate2Settings] = {}  # By thread count.
        self.library: Ctranslate2Settings | None = None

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
            self.best, self.library = {}, None
            if not self.converted().exists():
                flags = ["--model", self.peer_model, "--output_dir", self.converted()]
                flags = [*flags, "--quantization", self.precision]
                self.workspace.run_peer("ctranslate2.converters.transformers", flags, 1)
            yield self.precision

    def run_ours(self, threads: int) -> Timing:
        flags: Command = [
            *("-model", self.our_model, "-src", self.source, *ENGLISH_TO_GERMAN, *self.our_flags),
            *("-output", self.workspace.folder / "news.onmt.de", "-beam_size", BEAM_SIZE),
            *("-quantize", "int8" if self.precision == "int8" else "none", "-threads", threads),
            "-raw",
        ]
        return DecoderBenchmark.timing_of(self.workspace.run_ours("onmt-translate", flags, threads))

    def run_peer(self, threads: int) -> Timing:
        if threads not in self.best:
            # The wrong matrix library can be twenty times as slow, so a few lines choose it.
            if self.library is None:
                few = write_lines(self.tokens.with_suffix(".few"), read_lines(self.tokens)[:12])
                self.library = fastest_settings(
                    Ctranslate2Settings(32, 1),
                    lambda s: self._run_peer_with(s, 1, few),
                    LIBRARY_CHANGES,
                )
            self.best[threads] = fastest_settings(
                replace(self.library, inter_threads=threads),
                lambda s: self._run_peer_with(s, threads, self.tokens),
                BATCH_CHANGES,
            )
        return self._run_peer_with(self.best[threads], threads, self.tokens)

    def _run_peer_with(self, settings: Ctranslate2Settings, threads: int, tokens: Path) -> Timing:
        flags: Command = [
            *(self.converted(), tokens, self.workspace.folder / "news.peer.de"),
            *("--precision", self.precision, "--beam_size", BEAM_SIZE, *self.peer_flags),
            *("--batch_size", settings.batch_size, "--inter_threads", settings.inter_threads),
            *("--intra_threads", threads // settings.inter_threads),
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


class T5FineTune(Benchmark):
    summary = "fine-tune t5-small with LoRA on 2,000 Multi30k pairs, in CPU time, against PEFT"
    target = 1.0
    default_threads = (1,)
    pairs = 2000

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.tuned = Path()
        self.adapter = workspace.folder / "peft-adapter"
        self.precisions = ["float32"]  # After the first round, only the faster is left.
        if "_bf16" in Path("/proc/cpuinfo").read_text():
            self.precisions.append("bfloat16")

    def describe_peer(self) -> str:
        return "transformers with PEFT"

    def run_ours(self, threads: int) -> Timing:
        self.tuned, timing = fine_tune_t5(self.workspace, self.pairs, threads)
        return timing

    def run_peer(self, threads: int) -> Timing:
        data = [self.tuned.with_name(f"train.{code}") for code in ["en", "de"]]
        timings = {}
        for precision in self.precisions:
            output = self.adapter.with_name(f"peft-{precision}")
            flags: Command = [T5_SMALL, T5_INSTRUCTION, *data, output, LORA_RANK, precision]
            run = self.workspace.run_peer("benchmark.peer.peft_fine_tune", flags, threads)
            timings[precision] = Timing(run.cpu_seconds, run.peak_mib)
            print(f"  the peer in {precision}: {run.cpu_seconds:.1f} s, {run.peak_mib:,.0f} MiB")
        self.precisions = [min(timings, key=lambda precision: timings[precision].seconds)]
        self.adapter = self.adapter.with_name(f"peft-{self.precisions[0]}")
        return timings[self.precisions[0]]

    def finish(self) -> None:
        """onmt translates with both sides' results, so that only the training differs."""
        source, reference = (
            write_lines(
                self.workspace.folder / f"test.{code}",
                self.workspace.corpus_lines(f"test_2016_flickr.{code}"),
            )
            for code in ["en", "de"]
        )
        output = self.workspace.folder / "test.tuned.de"
        models = {"untuned": f"hf:{T5_SMALL}", "onmt": self.tuned, "peer": self.adapter}
        bleu = {}
        for side, model in models.items():
            flags: Command = ["-model", str(model), "-src", source, "-output", output]
            self.workspace.run_ours(
                "onmt-translate", [*flags, *ENGLISH_TO_GERMAN], len(available_cores())
            )
            bleu[side] = self.workspace.bleu(reference, output)
        print("BLEU on test2016: " + ", ".join(f"{side} {b:.2f}" for side, b in bleu.items()))
        if bleu["onmt"] < bleu["peer"]:
            raise BenchmarkError("our BLEU is below the peer's")
