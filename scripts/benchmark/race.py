"""What every race shares: the sides take turns, and their median times are compared."""

import argparse
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import ClassVar

from benchmark.kernels import Profile, read_profile, recording
from benchmark.workspace import Workspace


@dataclass(frozen=True)
class Lap:
    """One side's one run. Both sides do the same job, so their times compare directly."""

    seconds: float
    peak_mib: float
    tokens: int = 0

    @classmethod
    def of_updates(cls, metrics: Path, skipped: int, peak_mib: float) -> "Lap":
        """From onmt-train's -metrics_file, without its first reports."""
        reports = [json.loads(line) for line in metrics.read_text().splitlines()]
        timed = [report for report in reports if report["kind"] == "train"][skipped:]
        seconds = sum(r["target_tokens"] / r["target_tokens_per_second"] for r in timed)
        return cls(seconds, peak_mib, int(sum(r["target_tokens"] for r in timed)))


class Race(ABC):
    summary: ClassVar[str]
    target: ClassVar[float | None] = None  # The least ratio that we aim for.
    cores_per_thread: ClassVar[int] = 1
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

    def typical_seconds(self, laps: list[Lap]) -> float:
        return median(lap.seconds for lap in laps)

    def finish(self) -> None:
        """Prints what else the race reports, and raises RaceError if it was void."""


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


@dataclass(frozen=True)
class Result:
    """Of one heat, on one number of threads."""

    heat: str
    threads: int
    ratio: float  # The peer's time over ours.
    our_mib: float
    peer_mib: float
    profile: Profile | None


def hold(race: Race) -> list[Result]:
    print(f"onmt against {race.describe_peer()}", flush=True)
    results = [
        _hold_with(race, heat, threads)
        for heat in race.heats()
        for threads in race.arguments.threads
    ]
    race.finish()
    return results


def _hold_with(race: Race, heat: str, threads: int) -> Result:
    print(f"{heat}{': ' if heat else ''}{threads} thread{'s' if threads > 1 else ''}", flush=True)
    times_by_kernel = race.workspace.folder / "profile.tsv"
    times_by_kernel.unlink(missing_ok=True)
    ours, peer = [], []
    for number in range(1, race.arguments.rounds + 1):
        with recording(times_by_kernel):
            ours.append(race.run_ours(threads))
        peer.append(race.run_peer(threads))
        times = f"onmt {ours[-1].seconds:.3f} s, peer {peer[-1].seconds:.3f} s"
        print(f"  round {number}: {times}", flush=True)

    limits = race.workspace.limits(threads * race.cores_per_thread)
    profile = read_profile(times_by_kernel, limits) if limits else None
    print(f"  onmt: {_describe(race, ours)}")
    for line in profile.lines() if profile else []:
        print(f"    {line}")
    print(f"  peer: {_describe(race, peer)}")
    ratio = race.typical_seconds(peer) / race.typical_seconds(ours)
    print(f"  ratio: {ratio:.2f}", flush=True)
    return Result(heat, threads, ratio, _peak_mib(ours), _peak_mib(peer), profile)


def _peak_mib(laps: list[Lap]) -> float:
    return max(lap.peak_mib for lap in laps)


def _describe(race: Race, laps: list[Lap]) -> str:
    seconds = race.typical_seconds(laps)
    speed = f", {laps[0].tokens / seconds:,.0f} target tokens/s" if laps[0].tokens else ""
    return f"{seconds:.3f} s{speed}, peak RSS {_peak_mib(laps):,.0f} MiB"
