"""One LSTM layer at batch 4, forward and backward, in fp32: our persistent kernel against cuDNN."""

from benchmark.process import Finished, run
from gpu.context import CORES, GpuContext, checked

BATCH = 4


def benchmark_lstm(context: GpuContext) -> float | None:
    """Returns the lowest ratio of all widths."""
    widths, steps, passes = ([8], 3, 1) if context.is_rehearsal else ([128, 256, 512], 256, 20)
    ratios = [_benchmark_one_width(context, units, steps, passes) for units in widths]
    return min(filter(None, ratios), default=None)


def _benchmark_one_width(context: GpuContext, units: int, steps: int, passes: int) -> float | None:
    print(f"{units} units, batch {BATCH}, {steps} steps, fp32")
    size = {"units": units, "batch": BATCH, "steps": steps, "passes": passes}
    peer = context.run_peer("lstm", {"precision": "fp32", **size})
    seconds = {
        path: [_run_ours(context, list(size.values()), path).number(r"([\d.]+) seconds per pass")]
        for path in ["plain", "persistent"]
    }
    best = context.compare(seconds, {"fp32": peer} if peer else {}, "a pass")
    # The ratio is that of the persistent kernel, even where the plain path is faster.
    return best and best * min(seconds.values())[0] / seconds["persistent"][0]


def _run_ours(context: GpuContext, size: list[int], path: str) -> Finished:
    program = context.workspace.programs.parent / "tests" / "lstm_speed"
    return checked(run([program, *size, path], CORES, context.workspace.folder / "lstm.log", {}))
