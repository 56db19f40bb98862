"""The base of every benchmark: onmt and the peer run in turn, and their times are compared."""

import argparse
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import ClassVar

from benchmark.kernels import Profile, read_profile, recording
from benchmark.machine import PRECISIONS
from benchmark.stored import Fact, Store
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
    has_stored_peer: ClassVar[bool] = False  # Whether run_peer gives a time from an earlier run.

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        """Subclasses prepare their inputs here."""
        self.workspace = workspace
        self.arguments = arguments
        self.store = Store(workspace.folder, arguments.retune)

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

    def fastest_peer(self, name: str, run: Callable[[str], Timing]) -> Timing:
        """Runs a peer in whichever of this CPU's precisions it is fastest in."""

        def find() -> Fact:
            return {"precision": min(PRECISIONS, key=lambda precision: run(precision).seconds)}

        return run(self.store.get(name, find)["precision"] if len(PRECISIONS) > 1 else "fp32")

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
    ratios: list[float]  # The peer's time over ours, in each round.
    our_mib: float
    peer_mib: float
    profile: Profile | None

    @property
    def ratio(self) -> float:
        return median(self.ratios)

    def describe_ratio(self) -> str:
        """The median and the spread. If each side won a round, it is a tie."""
        low, high = min(self.ratios), max(self.ratios)
        spread = f"{low:.2f} to {high:.2f}" if len(self.ratios) > 1 else "one round"
        return f"{self.ratio:.2f} ({spread}{', a tie' if low <= 1 <= high else ''})"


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
        print(f"  round {number}: {times}{' (stored)' * benchmark.has_stored_peer}", flush=True)

    limits = benchmark.workspace.limits(threads * benchmark.cores_per_thread)
    profile = read_profile(times_by_kernel, limits) if limits else None
    print(f"  onmt: {_describe(ours)}")
    for line in profile.lines() if profile else []:
        print(f"    {line}")
    print(f"  peer: {_describe(peer)}")
    ratios = [theirs.seconds / own.seconds for own, theirs in zip(ours, peer, strict=True)]
    result = Result(variant, threads, ratios, _peak_mib(ours), _peak_mib(peer), profile)
    print(f"  ratio: {result.describe_ratio()}", flush=True)
    return result


def _peak_mib(timings: list[Timing]) -> float:
    return max(timing.peak_mib for timing in timings)


def _describe(timings: list[Timing]) -> str:
    seconds = median(timing.seconds for timing in timings)
    speed = f", {timings[0].tokens / seconds:,.0f} target tokens/s" if timings[0].tokens else ""
    return f"{seconds:.3f} s{speed}, peak RSS {_peak_mib(timings):,.0f} MiB"
