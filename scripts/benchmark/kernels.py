"""A roofline profile: each kernel's time, and the minimum that the machine's limits allow."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

Limits = dict[str, float]  # One core's operations a second by number type, and "bytes" a second.

MIN_SHARE_SHOWN = 0.02


@dataclass(frozen=True)
class Kernel:
    name: str
    seconds: float
    min_seconds: float
    bound: str  # The limit that sets min_seconds.


@dataclass(frozen=True)
class Profile:
    kernels: list[Kernel]  # The longest first.

    @property
    def seconds(self) -> float:
        return sum(kernel.seconds for kernel in self.kernels)

    @property
    def share_of_limit(self) -> float:
        return sum(kernel.min_seconds for kernel in self.kernels) / self.seconds

    def largest_gap(self) -> str:
        kernel = max(self.kernels, key=lambda k: k.seconds - k.min_seconds)
        return f"{kernel.name} {(kernel.seconds - kernel.min_seconds) / self.seconds:.0%}"

    def lines(self) -> Iterator[str]:
        for kernel in self.kernels:
            if (share := kernel.seconds / self.seconds) >= MIN_SHARE_SHOWN:
                limit = f", at {kernel.min_seconds / kernel.seconds:.0%} of {kernel.bound}"
                yield f"{share:4.0%} {kernel.name}{limit if kernel.min_seconds else ''}"
        yield f"in all, {self.share_of_limit:.0%} of the limit"


@contextmanager
def recording(path: Path | None) -> Iterator[None]:
    """Inside the block, our programs append their kernel times to `path`. None turns that off."""
    before = os.environ.get("ONMT_PROFILE", "")
    os.environ["ONMT_PROFILE"] = str(path or "")
    try:
        yield
    finally:
        os.environ["ONMT_PROFILE"] = before


def read_profile(path: Path, limits: Limits) -> Profile | None:
    """A kernel that works in cache can exceed the memory bandwidth. It counts as at the limit."""
    totals: dict[tuple[str, str], list[float]] = {}
    for line in path.read_text().splitlines() if path.exists() else []:
        name, numbers, _calls, *amounts = line.split("\t")
        before = totals.get((name, numbers), [0, 0, 0])
        totals[name, numbers] = [a + float(b) for a, b in zip(before, amounts, strict=True)]

    kernels = []
    for (name, numbers), (seconds, operations, size) in totals.items():
        min_seconds, bound = max(
            (operations / limits[numbers], f"the {numbers} peak"),
            (size / limits["bytes"], "the bandwidth"),
        )
        kernels.append(Kernel(name, seconds, min(min_seconds, seconds), bound))
    return Profile(sorted(kernels, key=lambda k: -k.seconds)) if kernels else None
