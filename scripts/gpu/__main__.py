import sys
from collections.abc import Callable

from benchmark.errors import BenchmarkError
from benchmark.models import DEFAULT, SMALL
from gpu.context import GpuContext
from gpu.lstm import benchmark_lstm
from gpu.training import benchmark_training
from gpu.translation import benchmark_translation

SKIPPED = 77

# A benchmark returns PyTorch's time over ours, or None if the two were not compared.
BENCHMARKS: dict[str, Callable[[GpuContext], float | None]] = {
    "train-small": lambda context: benchmark_training(context, SMALL),
    "train-default": lambda context: benchmark_training(context, DEFAULT),
    "translate": benchmark_translation,
    "lstm": benchmark_lstm,
}


def main() -> None:
    name = sys.argv[1]
    try:
        context = GpuContext.from_environment()
        ratio = BENCHMARKS[name](context)
    except BenchmarkError as error:
        sys.exit(f"{name}: {error}")
    if context.torch_python is None:
        print("PyTorch's side was skipped: ONMT_TORCH names no Python.")
        sys.exit(SKIPPED)
    print(f"{name} ratio {ratio:.2f}" if ratio else "Both sides ran. A rehearsal has no ratio.")


main()
