"""Runs every benchmark, and prints the table of docs/performance.md."""

import argparse
import sys
from collections.abc import Callable

from benchmark.benchmark import Result, run_benchmark
from benchmark.command_line import BENCHMARKS, parse_arguments
from benchmark.errors import BenchmarkError
from benchmark.peer_record import cpu_model
from benchmark.workspace import Workspace

HEAD = ["Benchmark", "Target", "Ratio", "Share of the limit", "Largest gap", "MiB: ours, peer's"]


def run_all(workspace: Workspace, arguments: argparse.Namespace) -> None:
    """A benchmark that fails does not stop the others."""
    rows, failures = [], []
    for name, benchmark in BENCHMARKS.items():
        if name == "marian-translate" and not arguments.marian:
            print(f"\n{name} is left out, because --marian is not given")
            continue
        print(f"\n{name}", flush=True)
        try:
            results = run_benchmark(
                benchmark(workspace, parse_arguments([name, *_options(name, arguments)]))
            )
            rows.append(_row(name, benchmark.target, results))
            _print_row(rows[-1])  # Printed now too, in case the run is interrupted.
        except BenchmarkError as error:
            print(f"{name}: {error}", file=sys.stderr, flush=True)
            failures.append(name)

    print(f"\n{cpu_model()}")
    for cores in [1, 2]:
        limits = workspace.limits(cores) or {}
        rates = ", ".join(f"{name} {rate * cores / 1e9:.0f}" for name, rate in limits.items())
        print(f"Limits of {cores} core{'s' * (cores > 1)}, in billions a second: {rates}")
    print()
    for cells in [HEAD, ["---"] * len(HEAD), *rows]:
        _print_row(cells)
    if failures:
        raise BenchmarkError(f"{', '.join(failures)} failed")


def _print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _options(name: str, arguments: argparse.Namespace) -> list[str]:
    rounds = [] if name == "time-to-bleu" else ["--rounds", str(arguments.rounds)]
    extras = {"marian-translate": [arguments.marian], "train-small": ["--skip-epoch"]}
    return rounds + extras.get(name, [])


def _row(name: str, target: float | None, results: list[Result]) -> list[str]:
    """A table row. For each thread count, it shows the variant with the lowest ratio."""
    lowest = [
        min((r for r in results if r.threads == threads), key=lambda r: r.ratio)
        for threads in sorted({r.threads for r in results})
    ]

    def cell(text: Callable[[Result], str]) -> str:
        return " / ".join(text(result) for result in lowest)

    first = lowest[0]
    return [
        f"`{name}`",
        f"{target:g}" if target else "-",
        cell(lambda r: f"**{r.ratio:.2f}**" if r.ratio < (target or 0) else f"{r.ratio:.2f}"),
        cell(lambda r: f"{r.profile.share_of_limit:.0%}" if r.profile else "-"),
        first.profile.largest_gap() if first.profile else "-",
        f"{first.our_mib:,.0f}, {first.peer_mib:,.0f}",
    ]
