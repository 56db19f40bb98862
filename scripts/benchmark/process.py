"""Runs a program pinned to its cores, and measures it from outside."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmark.errors import BenchmarkError

Command = Sequence[str | int | Path]

_MEASURE = [sys.executable, "-I", "-S", str(Path(__file__).with_name("measure.py"))]


@dataclass(frozen=True)
class Finished:
    output: str  # Standard output and error together.
    log: Path
    seconds: float
    cpu_seconds: float
    peak_mib: float

    def find_all(self, pattern: str) -> list[str]:
        """Every match of the pattern's group in the output. Raises an error if there is none."""
        found = re.findall(pattern, self.output)
        if not found:
            raise BenchmarkError(f"no line of {self.log} matches {pattern}")
        return found

    def number(self, pattern: str) -> float:
        return float(self.find_all(pattern)[-1])


def available_cores() -> list[int]:
    """Lists one hardware thread of every core first, so that two threads get two cores."""

    def rank_in_core(cpu: int) -> int:
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        first = re.split("[,-]", siblings.read_text())[0] if siblings.exists() else cpu
        return int(int(first) != cpu)

    return sorted(sorted(os.sched_getaffinity(0)), key=rank_in_core)


def pinned(command: Command, threads: int) -> list[str]:
    cores = available_cores()
    if threads > len(cores):
        raise BenchmarkError(
            f"{threads} threads need more than {len(cores)} cores; lower --threads"
        )
    return ["taskset", "--cpu-list", ",".join(map(str, cores[:threads])), *map(str, command)]


def run(command: Command, threads: int, log: Path, environment: Mapping[str, str]) -> Finished:
    words = [str(word) for word in command]
    with log.open("w") as file:
        status = subprocess.call(
            pinned([*_MEASURE, *words], threads),
            env={**os.environ, **environment},
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=subprocess.STDOUT,
        )
    *lines, measures = log.read_text(encoding="utf-8", errors="replace").splitlines()
    if status != 0:
        tail = "\n".join([*lines, measures][-20:])
        raise BenchmarkError(
            f"{shlex.join(words)} failed with status {status}. {log} ends:\n{tail}"
        )
    seconds, cpu_seconds, peak_kib = map(float, measures.split())
    return Finished("\n".join(lines), log, seconds, cpu_seconds, peak_kib / 1024)
