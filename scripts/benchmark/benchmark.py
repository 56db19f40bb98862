"""The base of every benchmark: onmt and the peer run in turn, and their times are compared."""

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
class Timing:
    """One run of one side. Both sides do the same job, so their times compare directly."""

    seconds: float
    peak_mib: float
    tokens: int = 0

    @classmethod
    def of_updates(cls, metrics: Path, skipped: int, peak_mib: float) -> "Timing":
        """Reads onmt-train's -metrics_file, and leaves out the first `skipped` reports."""
        reports = [json.loads(line) for line in metrics.read_text().splitlines()]
        timed = [report for report in reports if report["kind"] == "train"][skipped:]
        seconds = sum(r["target_tokens"] / r["target_tokens_per_second"] for r in timed)
        return cls(seconds, peak_mib, int(sum(r["target_tokens"] for r in timed)))


class Benchmark(ABC):
    summary: ClassVar[str]
    target: ClassVar[float | None] = None  # The minimum ratio that we aim for.
    cores_per_thread: ClassVar[int] = 1
    default_threads: ClassVar[tuple[int, ...]] = (1, 2)

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        """Subclasses prepare their inputs here."""
        self.workspace = workspace
        self.arguments = arguments

    @classmethod
    def add_options(cls, parser: argparse.ArgumentParser) -> None:
        """Adds the options that only this benchmark has."""

    def describe_peer(self) -> str:
        return self.workspace.describe_peer()

    def variants(self) -> Iterator[str]:
        """Prepares each variant of the job and yields its name. The lowest ratio counts."""
        yield ""

    @abstractmethod
    def run_ours(self, threads: int) -> Timing: ...

    @abstractmethod
    def run_peer(self, threads: int) -> Timing:
        """Always runs after run_ours, so the peer can replay our batches."""

    def typical_seconds(self, timings: list[Timing]) -> float:
        return median(timing.seconds for timing in timings)

    def finish(self) -> None:
        """Prints any further results, and raises BenchmarkError if the comparison was invalid."""


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


@dataclass(frozen=True)
class Result:
    """The result of one variant with one thread count."""

    variant: str
    threads: int
    ratio: float  # The peer's time over ours.
    our_mib: float
    peer_mib: float
    profile: Profile | None


def run_benchmark(benchmark: Benchmark) -> list[Result]:
    print(f"onmt against {benchmark.describe_peer()}", flush=True)
    results = [
        _run_variant(benchmark, variant, threads)
        for variant in benchmark.variants()
        for threads in benchmark.arguments.threads
    ]
    benchmark.finish()
    return results


def _run_variant(benchmark: Benchmark, variant: str, threads: int) -> Result:
    print(
        f"{variant}{': ' if variant else ''}{threads} thread{'s' if threads > 1 else ''}",
        flush=True,
    )
    times_by_kernel = benchmark.workspace.folder / "profile.tsv"
    times_by_kernel.unlink(missing_ok=True)
    ours, peer = [], []
    for number in range(1, benchmark.arguments.rounds + 1):
        with recording(times_by_kernel):
            ours.append(benchmark.run_ours(threads))
        peer.append(benchmark.run_peer(threads))
        times = f"onmt {ours[-1].seconds:.3f} s, peer {peer[-1].seconds:.3f} s"
        print(f"  round {number}: {times}", flush=True)

    limits = benchmark.workspace.limits(threads * benchmark.cores_per_thread)
    profile = read_profile(times_by_kernel, limits) if limits else None
    print(f"  onmt: {_describe(benchmark, ours)}")
    for line in profile.lines() if profile else []:
        print(f"    {line}")
    print(f"  peer: {_describe(benchmark, peer)}")
    ratio = benchmark.typical_seconds(peer) / benchmark.typical_seconds(ours)
    print(f"  ratio: {ratio:.2f}", flush=True)
    return Result(variant, threads, ratio, _peak_mib(ours), _peak_mib(peer), profile)


def _peak_mib(timings: list[Timing]) -> float:
    return max(timing.peak_mib for timing in timings)


def _describe(benchmark: Benchmark, timings: list[Timing]) -> str:
    seconds = benchmark.typical_seconds(timings)
    speed = f", {timings[0].tokens / seconds:,.0f} target tokens/s" if timings[0].tokens else ""
    return f"{seconds:.3f} s{speed}, peak RSS {_peak_mib(timings):,.0f} MiB"
