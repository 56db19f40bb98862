"""Where the time goes: a first look against PyTorch, the card's ceilings, and each kernel."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmark.models import DEFAULT
from benchmark.process import Command
from gpu.context import BASE, CORES, GpuContext, checked, on_gpu
from gpu.training import LOGS_BATCHES, UNSAVED, replay_in_peer

FIRST_STEPS = 20
PROFILED_STEPS = 100
DEAREST_KERNELS = 10


@contextmanager
def kernel_table(path: Path, title: str, rows: int | None = None) -> Iterator[None]:
    """Profiles the programs that run inside it, and prints their dearest kernels."""
    path.unlink(missing_ok=True)
    os.environ["ONMT_PROFILE"] = str(path)
    try:
        yield
    finally:
        del os.environ["ONMT_PROFILE"]
    totals: dict[str, list[float]] = defaultdict(lambda: [0.0] * 4)
    for name, kind, *numbers in (line.split("\t") for line in path.read_text().splitlines()):
        key = name if kind == "fp32" else f"{name} {kind}"
        totals[key] = [total + float(n) for total, n in zip(totals[key], numbers, strict=True)]
    whole = sum(seconds for _, seconds, _, _ in totals.values())
    print(f"{title:32} {'calls':>7} {'ms':>8} share  TFLOP/s    GB/s")
    for name in sorted(totals, key=lambda name: -totals[name][1])[:rows]:
        calls, seconds, operations, size = totals[name]
        rates = f"{operations / 1e12 / seconds:8.2f} {size / 1e9 / seconds:7.0f}" if seconds else ""
        print(f"  {name:30} {calls:7.0f} {1000 * seconds:8.1f} {seconds / whole:5.0%} {rates}")


def first_steps(context: GpuContext) -> None:
    """Times the second half of the steps. The profiler's events slow our side a little."""
    half = 1 if context.is_rehearsal else FIRST_STEPS // 2
    for model in [BASE, DEFAULT]:
        data = context.prepare(model)
        flags: Command = [
            *on_gpu("auto"),
            *UNSAVED,
            *LOGS_BATCHES,
            "-train_steps",
            2 * half,
            "-report_every",
            half,
        ]
        with kernel_table(context.workspace.folder / "profile", "Training", DEAREST_KERNELS):
            run = checked(data.train(flags, CORES))
        pairs = data.pairs_by_line()
        lines = " ".join(run.find_all(r"Batch of lines ([\d ]+)")[half:]).split()
        tokens = sum(len(pairs[int(line)][1]) + 1 for line in lines)
        seconds = tokens / float(run.find_all(r"Target tokens/s ([\d.]+)")[-1])
        peers = replay_in_peer(context, data, run, rounds=2, warm_up_rounds=1)
        if ratio := context.compare({"by default": [seconds]}, peers, f"for {half} steps"):
            print(f"  ratio {ratio:.2f}")


def show_ceilings(context: GpuContext) -> None:
    if run := context.run_peer("ceilings", {"size": 64 if context.is_rehearsal else 8192}):
        print(*run.find_all(r"Ceiling: (.*)"), sep="\n")


def profile_kernels(context: GpuContext) -> None:
    """between_kernels is the time for which the card is idle."""
    folder = context.workspace.folder
    steps, longest = (2, 4) if context.is_rehearsal else (PROFILED_STEPS, 30)
    for model in [BASE, DEFAULT]:
        data = context.prepare(model)
        with kernel_table(folder / "profile", f"Training, {steps} steps"):
            checked(data.train([*on_gpu("auto"), *UNSAVED, "-train_steps", steps], CORES))
        flags: Command = [
            *("-gpuid", 1, "-model", data.best_model, "-src", data.path.parent / "val.de", "-raw"),
            *("-output", folder / "output", "-max_sent_length", longest),
        ]
        with kernel_table(folder / "profile", "Beam search"):
            checked(context.workspace.run_ours("onmt-translate", flags, CORES))
