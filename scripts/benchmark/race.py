"""What every race shares: the sides take turns, and their median times are compared."""

import argparse
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import ClassVar

from benchmark.workspace import Workspace


@dataclass(frozen=True)
class Lap:
    """One side's one run. Both sides do the same job, so their times compare directly."""

    seconds: float
    peak_mib: float
    tokens: int = 0
    flops: float = 0

    @classmethod
    def of_updates(cls, metrics: Path, skipped: int, peak_mib: float) -> "Lap":
        """From onmt-train's -metrics_file, without its first reports."""
        reports = [json.loads(line) for line in metrics.read_text().splitlines()]
        timed = [report for report in reports if report["kind"] == "train"][skipped:]
        seconds = sum(r["target_tokens"] / r["target_tokens_per_second"] for r in timed)
        return cls(seconds, peak_mib, int(sum(r["target_tokens"] for r in timed)))


class Race(ABC):
    summary: ClassVar[str]
    default_threads: ClassVar[tuple[int, ...]] = (1, 2)

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        """Subclasses prepare their inputs here."""
        self.workspace = workspace
        self.arguments = arguments

    @classmethod
    def add_options(cls, parser: argparse.ArgumentParser) -> None:
        """Adds the options that only this race has."""

    def describe_peer(self) -> str:
        return self.workspace.describe_peer()

    def heats(self) -> Iterator[str]:
        """Readies each of the race's jobs in turn, and names it. The lowest ratio counts."""
        yield ""

    @abstractmethod
    def run_ours(self, threads: int) -> Lap: ...

    @abstractmethod
    def run_peer(self, threads: int) -> Lap:
        """Always follows run_ours, and may repeat what that did."""

    def finish(self) -> None:
        """Prints what else the race reports, and raises RaceError if it was void."""


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def hold(race: Race, thread_counts: list[int], rounds: int) -> float:
    """Returns the lowest ratio of the peer's time to ours."""
    print(f"onmt against {race.describe_peer()}", flush=True)
    ratio = min(
        _hold_with(race, heat, threads, rounds)
        for heat in race.heats()
        for threads in thread_counts
    )
    race.finish()
    return ratio


def _hold_with(race: Race, heat: str, threads: int, rounds: int) -> float:
    print(f"{heat}{': ' if heat else ''}{threads} thread{'s' if threads > 1 else ''}", flush=True)
    ours, peer = [], []
    for number in range(1, rounds + 1):
        ours.append(race.run_ours(threads))
        peer.append(race.run_peer(threads))
        times = f"onmt {ours[-1].seconds:.3f} s, peer {peer[-1].seconds:.3f} s"
        print(f"  round {number}: {times}", flush=True)

    ratio = _median_seconds(peer) / _median_seconds(ours)
    print(f"  onmt: {_describe(ours)}{_describe_arithmetic(ours, race.workspace, threads)}")
    print(f"  peer: {_describe(peer)}")
    print(f"  ratio: {ratio:.2f}", flush=True)
    return ratio


def _median_seconds(laps: list[Lap]) -> float:
    return median(lap.seconds for lap in laps)


def _describe(laps: list[Lap]) -> str:
    seconds = _median_seconds(laps)
    speed = f", {laps[0].tokens / seconds:,.0f} target tokens/s" if laps[0].tokens else ""
    return f"median {seconds:.3f} s{speed}, peak RSS {max(lap.peak_mib for lap in laps):,.0f} MiB"


def _describe_arithmetic(laps: list[Lap], workspace: Workspace, threads: int) -> str:
    if not laps[0].flops:
        return ""
    gflops = laps[0].flops / _median_seconds(laps) / 1e9
    peak = workspace.fma_peak(threads)
    share = f"{gflops / peak:.0%} of the FMA peak of {peak:.0f}" if peak else "fma_peak not built"
    return f", {gflops:.1f} GFLOP/s ({share})"
