"""Runs several benchmarks, and prints the table of docs/performance.md."""

import argparse
import sys
from collections.abc import Callable

from benchmark.benchmark import Result, run_benchmark
from benchmark.command_line import BENCHMARKS, HEADLINE, parse_arguments
from benchmark.errors import BenchmarkError
from benchmark.machine import cpu_model
from benchmark.process import available_cores
from benchmark.workspace import Workspace

HEAD = ["Benchmark", "Target", "Ratio", "Share of the limit", "Largest gap", "MiB: ours, peer's"]


def run_table(workspace: Workspace, arguments: argparse.Namespace) -> None:
    """A benchmark that fails does not stop the others."""
    rows, failures = [], []
    for name in HEADLINE if arguments.name == "headline" else BENCHMARKS:
        benchmark = BENCHMARKS[name]
        if name == "marian-translate" and not arguments.marian:
            print(f"\n{name} is left out, because --marian is not given")
            continue
        print(f"\n{name}", flush=True)
        try:
            results = run_benchmark(
                benchmark(workspace, parse_arguments([name, *_options(name, arguments)]))
            )
            rows.append(table_row(name, results))
            print_row(rows[-1])  # Printed now too, in case the run is interrupted.
        except BenchmarkError as error:
            print(f"{name}: {error}", file=sys.stderr, flush=True)
            failures.append(name)

    print(f"\n{cpu_model()}")
    for cores in [1, 2][: len(available_cores())]:
        limits = workspace.limits(cores) or {}
        rates = ", ".join(f"{name} {rate * cores / 1e9:.0f}" for name, rate in limits.items())
        print(f"Limits of {cores} core{'s' * (cores > 1)}, in billions a second: {rates}")
    print()
    for cells in [HEAD, ["---"] * len(HEAD), *rows]:
        print_row(cells)
    if failures:
        raise BenchmarkError(f"{', '.join(failures)} failed")


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _options(name: str, arguments: argparse.Namespace) -> list[str]:
    options = ["--rounds", str(arguments.rounds)]
    if arguments.name == "headline":
        return [*options, "--threads", "1"]
    return [*options, arguments.marian] if name == "marian-translate" else options


def table_row(name: str, results: list[Result]) -> list[str]:
    """A table row. For each thread count, it shows the variant with the lowest ratio."""
    lowest = [
        min((r for r in results if r.threads == threads), key=lambda r: r.ratio)
        for threads in sorted({r.threads for r in results})
    ]

    def cell(text: Callable[[Result], str]) -> str:
        return " / ".join(text(result) for result in lowest)

    def ratio(result: Result) -> str:
        mark = "**" if result.ratio < (target or 0) else ""
        return f"{mark}{result.describe_ratio()}{mark}"

    first, target = lowest[0], BENCHMARKS[name].target
    return [
        f"`{name}`",
        f"{target:g}" if target else "-",
        cell(ratio) + ", peer stored" * BENCHMARKS[name].has_stored_peer,
        cell(lambda r: f"{r.profile.share_of_limit:.0%}" if r.profile else "-"),
        first.profile.largest_gap() if first.profile else "-",
        f"{first.our_mib:,.0f}, {first.peer_mib:,.0f}",
    ]
