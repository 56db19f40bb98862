"""config/lisa.yml on the English Web Treebank: its scores, and its speed against plain PyTorch."""

import json
import os
from collections import defaultdict, deque
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import median

from benchmark.benchmark import Timing
from benchmark.errors import BenchmarkError
from benchmark.machine import PRECISIONS
from benchmark.process import Command
from benchmark.resumable import Resumable
from benchmark.workspace import CONFIG, Workspace, read_lines, write_lines

SPAN_F1, GOLD_TREE_GAIN, UAS, SPEED, CPU_HOURS = 73.0, 3.0, 82.0, 1.5, 2
TIMED_STEPS = 30
RECIPE: Command = ["-config", CONFIG / "lisa.yml"]

Sentence = list[list[str]]


def _sentences(variable: str, name: str) -> list[Sentence]:
    path = Path(os.environ[variable]) / name
    if not path.is_file():
        raise BenchmarkError(f"there is no {path}; set {variable} to its folder")
    blocks = "\n".join(read_lines(path)).strip().split("\n\n")
    return [[line.split("\t") for line in block.split("\n")] for block in blocks]


def _joined(split: str) -> list[str]:
    """PropBank's sentences, each with the next tree that has the same words."""
    trees: dict[tuple[str, ...], deque[Sentence]] = defaultdict(deque)
    for sentence in _sentences("UD_EWT", f"{split}.conllu.gz"):
        words = [row for row in sentence if row[0].isdecimal()]
        trees[tuple(row[1] for row in words)].append(words)
    lines = []
    for sentence in _sentences("PROPBANK_EWT", f"{split}.txt.gz"):
        matches = trees[tuple(row[0] for row in sentence)]
        for row, node in zip(sentence, matches[0], strict=True):
            lines.append("\t".join([*row[:2], *node[6:8], *row[2:]]))
        matches.rotate(-1)
        lines.append("")
    return lines


def _our_steps(job: Resumable) -> tuple[Timing, list[list[int]], int]:
    """Returns the time, the first lines of each timed batch's sentences, and the parameters."""
    metrics = job / "metrics.jsonl"
    metrics.unlink(missing_ok=True)
    files: Command = ["-data", job / "model-data", "-save_model", job / "timed", "-overwrite"]
    steps = f"-train_steps {2 * TIMED_STEPS} -report_every 1 -log_level DEBUG".split()
    run = job.run("timed", "onmt-train", [*RECIPE, *files, *steps, "-metrics_file", metrics], 1)
    batches = [list(map(int, batch.split())) for batch in run.find_all(r"Batch of lines ([\d ]+)")]
    timing = Timing.of_updates(metrics, TIMED_STEPS, run.peak_mib)
    return timing, batches[TIMED_STEPS:], int(run.number(r"Training (\d+) parameters"))


def lisa_speed(workspace: Workspace) -> float:
    """train LISA on one thread, against the same network in plain PyTorch"""
    job = _prepared(workspace)
    settings, ratios = list(product(PRECISIONS, ["eager", "compiled"])), []
    for _ in range(3):
        ours, batches, parameters = _our_steps(job)
        (job / "batches.json").write_text(json.dumps(batches))
        seconds = {}
        for setting in settings:
            files: Command = [job / "train.txt", job / "model-data", job / "batches.json"]
            run = workspace.run_peer("benchmark.peer.lisa", [*files, RECIPE[1], *setting], 1)
            if abs(run.number(r"Training (\d+) parameters") / parameters - 1) > 0.001:
                raise BenchmarkError(f"the peer built another model than ours; see {run.log}")
            seconds[setting] = run.number(r"Timed steps took ([\d.]+) s")
        settings = [min(seconds, key=lambda setting: seconds[setting])]
        ratios.append(min(seconds.values()) / ours.seconds)
        print(f"  {ours.tokens} words: onmt {ours.seconds:.2f} s, peer {seconds}")
    print(f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}) times as fast as PyTorch")
    return median(ratios) / SPEED


def _prepared(workspace: Workspace) -> Resumable:
    job = Resumable(workspace, "lisa")
    train = write_lines(job / "train.txt", _joined("train"))
    flags: Command = ["-train", train, "-format", "lisa", "-src_words_min_frequency", 2]
    flags = [*flags, "-valid_size", 400, "-save_data", job / "model-data"]
    job.once("model-data", "onmt-preprocess", flags)
    return job


def lisa(workspace: Workspace) -> float:
    """train config/lisa.yml, score EWT's dev set, and run lisa-speed"""
    job = _prepared(workspace)
    files: Command = ["-data", job / "model-data", "-save_model", job / "model", "-auto_resume"]
    seconds = job.once("model", "onmt-train", [*RECIPE, *files])
    dev = write_lines(job / "dev.txt", _joined("dev"))

    def score(name: str, *given: str) -> float:
        flags: Command = ["-model", job / "model", "-src", dev, "-output", job / "roles.txt"]
        run = job.run("tag", "onmt-tag", [*flags, *(["-given", *given] if given else [])])
        value = run.number(rf"{name}: ([\d.]+)")
        print(f"{name} {value:.2f}, given {' and '.join(given) or 'bare words'}", flush=True)
        return value

    print(f"Training took {seconds / 60:.0f} CPU minutes")
    for name in ["POS", "LAS", "Predicate F1", "Span F1"]:
        score(name)
    uas, f1 = score("UAS"), score("Span F1", "predicates")
    gain = score("Span F1", "predicates", "trees") - f1
    ratios = [f1 / SPAN_F1, gain / GOLD_TREE_GAIN, uas / UAS, CPU_HOURS * 3600 / seconds]
    return min(*ratios, lisa_speed(workspace))


CHECKS: dict[str, Callable[[Workspace], float]] = {"lisa": lisa, "lisa-speed": lisa_speed}
