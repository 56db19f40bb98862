"""The peers that train, and the search for the fastest of them at its fastest settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from benchmark.machine import PRECISIONS

OPENNMT, EOLE, PLAIN = "OpenNMT-py", "Eole", "plain PyTorch"
MODULES = {
    OPENNMT: "benchmark.peer.opennmt_train",
    EOLE: "benchmark.peer.eole_train",
    PLAIN: "gpu.peer.train",
}


@dataclass(frozen=True)
class Trainer:
    """All of them have fused optimisers."""

    toolkit: str
    precision: str
    compiles: bool = False

    def __str__(self) -> str:
        return f"{self.toolkit} in {self.precision}{', compiled' if self.compiles else ''}"


def fastest_trainer(
    toolkits: list[str], may_compile: bool, run: Callable[[Trainer], float]
) -> Trainer:
    """Tries each toolkit in each precision, and then the best with torch.compile."""
    seconds: dict[Trainer, float] = {}

    def best_of(trainers: list[Trainer]) -> Trainer:
        for trainer in trainers:
            if trainer not in seconds:
                seconds[trainer] = run(trainer)
                print(f"  {trainer}: {seconds[trainer]:.3f} s", flush=True)
        return min(trainers, key=lambda trainer: seconds[trainer])

    finalists = []
    for toolkit in toolkits:
        has_pure_bf16 = toolkit == EOLE and "bf16" in PRECISIONS
        precisions = [*PRECISIONS, "pure bf16"] if has_pure_bf16 else PRECISIONS
        finalists.append(best_of([Trainer(toolkit, precision) for precision in precisions]))
    best = best_of(finalists)
    return best_of([best, replace(best, compiles=True)]) if may_compile else best
