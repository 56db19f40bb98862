"""One LSTM layer at batch 4, forward and backward, in fp32: our persistent kernel against cuDNN."""

from benchmark.process import Finished, run
from gpu.track import CORES, Track, checked

BATCH = 4


def race_lstm(track: Track) -> float | None:
    """The lowest ratio counts."""
    widths, steps, passes = ([8], 3, 1) if track.is_rehearsal else ([128, 256, 512], 256, 20)
    ratios = [_race_one_width(track, units, steps, passes) for units in widths]
    return min(filter(None, ratios), default=None)


def _race_one_width(track: Track, units: int, steps: int, passes: int) -> float | None:
    print(f"{units} units, batch {BATCH}, {steps} steps, fp32")
    size = {"units": units, "batch": BATCH, "steps": steps, "passes": passes}
    peer = track.run_peer("lstm", {"precision": "fp32", **size})
    seconds = {
        path: _run_ours(track, list(size.values()), path).number(r"([\d.]+) seconds per pass")
        for path in ["plain", "persistent"]
    }
    best = track.compare(seconds, peer, "a pass")
    # The kernel is raced even where the plain path is faster.
    return best and best * min(seconds.values()) / seconds["persistent"]


def _run_ours(track: Track, size: list[int], path: str) -> Finished:
    program = track.workspace.programs.parent / "tests" / "lstm_speed"
    return checked(run([program, *size, path], CORES, track.workspace.folder / "lstm.log", {}))
