"""Benchmarks onmt against other toolkits, the peers. Start it with scripts/benchmark.sh.

This package needs only the standard library. `benchmark.peer` holds the programs that need more.
To add a benchmark, subclass `Benchmark` and list it in `command_line.BENCHMARKS`.
"""
