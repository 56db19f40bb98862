"""Benchmarks config/language-model.yml against plain PyTorch. Both sides train on the same batches
with the same learning rates, and must reach nearly the same test perplexity."""

import argparse
import json
import os
import re
from pathlib import Path

from benchmark.archive import Archive
from benchmark.benchmark import Benchmark, Timing
from benchmark.errors import BenchmarkError
from benchmark.kernels import recording
from benchmark.prepared_data import sentences
from benchmark.process import Command
from benchmark.workspace import CONFIG, Workspace, read_lines

UNKNOWN = 1
MAX_DIFFERENCE = 0.03


class LanguageModel(Benchmark):
    summary = "train an LSTM language model on WikiText-2's validation text, against plain PyTorch"
    default_threads = (2,)

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.corpus = Path(os.environ["WIKITEXT"])
        if not (self.corpus / "test.txt.gz").is_file():
            raise BenchmarkError(f"{self.corpus} has no test.txt.gz; set WIKITEXT to its folder")
        self.prefix = workspace.folder / "language"
        files: Command = ["-train", self.corpus / "valid.txt.gz", "-save_data", self.prefix]
        flags = ["-data_type", "monotext", "-seq_length", "1000", "-valid_size", "20"]
        workspace.run_ours("onmt-preprocess", [*files, *flags], 1)
        self.updates: list[tuple[float, list[int]]] = []  # Learning rate and corpus lines.
        self.perplexities: dict[str, float] = {}

    def describe_peer(self) -> str:
        return re.sub(".*(?=PyTorch)", "", super().describe_peer())

    def run_ours(self, threads: int) -> Timing:
        metrics = self.prefix.with_suffix(".jsonl")
        metrics.unlink(missing_ok=True)
        files: Command = ["-data", self.prefix, "-save_model", self.prefix, "-overwrite"]
        recipe: Command = ["-config", CONFIG / "language-model.yml", "-metrics_file", metrics]
        flags = f"-report_every 1 -log_level DEBUG -threads {threads}".split()
        run = self.workspace.run_ours("onmt-train", [*recipe, *files, *flags], threads)
        rates = map(float, run.find_all(r" LR ([\d.]+)"))
        batches = (list(map(int, text.split())) for text in run.find_all(r"of lines ([\d ]+)"))
        self.updates = list(zip(rates, batches, strict=True))

        test: Command = ["-src", self.corpus / "test.txt.gz", "-output", os.devnull]
        last = f"{self.prefix}_checkpoint.safetensors"
        with recording(None):
            scored = self.workspace.run_ours("onmt-lm", ["score", "-model", last, *test], threads)
        self.perplexities["onmt"] = scored.number(r"Perplexity: ([\d.]+)")
        return Timing.of_updates(metrics, 0, run.peak_mib)

    def run_peer(self, threads: int) -> Timing:
        archive = Archive(Path(f"{self.prefix}-train.onmt"))
        ids = {word: i for i, word in enumerate(archive.vocabulary("target"))}
        texts = dict(
            zip(archive.integers("train.lines"), sentences(archive, "target"), strict=True)
        )
        test = [line.split() for line in read_lines(self.corpus / "test.txt.gz") if line.strip()]
        job = {
            "words": len(ids),
            "updates": [(rate, [texts[line] for line in lines]) for rate, lines in self.updates],
            "test": [[ids.get(word, UNKNOWN) for word in words] for words in test],
        }
        path = self.workspace.folder / "peer-job.json"
        path.write_text(json.dumps(job))
        return self.fastest_peer("language model", lambda p: self._run_peer_in(p, path, threads))

    def _run_peer_in(self, precision: str, job: Path, threads: int) -> Timing:
        run = self.workspace.run_peer("benchmark.peer.language_model", [job, precision], threads)
        self.perplexities["peer"] = run.number(r"Perplexity: ([\d.]+)")
        return Timing(run.number(r"Training took ([\d.]+) s"), run.peak_mib)

    def finish(self) -> None:
        ours, peer = self.perplexities["onmt"], self.perplexities["peer"]
        print(f"test perplexity: onmt {ours:.2f}, peer {peer:.2f}")
        if abs(ours / peer - 1) > MAX_DIFFERENCE:
            raise BenchmarkError(f"the perplexities differ by more than {MAX_DIFFERENCE:.0%}")
