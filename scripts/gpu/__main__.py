import sys
from collections.abc import Callable

from benchmark.errors import BenchmarkError
from benchmark.models import DEFAULT, SMALL
from gpu.context import BASE, GpuContext
from gpu.lstm import benchmark_lstm
from gpu.profile import first_steps, profile_kernels, show_ceilings
from gpu.training import benchmark_training
from gpu.translation import benchmark_translation

SKIPPED = 77

# A race returns PyTorch's best time over ours, or None if the two were not compared.
STEPS: dict[str, Callable[[GpuContext], float | None]] = {
    "first-steps": first_steps,
    "ceilings": show_ceilings,
    "kernels": profile_kernels,
    "train-transformer": lambda context: benchmark_training(context, BASE),
    "translate-transformer": lambda context: benchmark_translation(context, BASE),
    "train-small": lambda context: benchmark_training(context, SMALL),
    "train-default": lambda context: benchmark_training(context, DEFAULT),
    "translate": lambda context: benchmark_translation(context, SMALL),
    "lstm": benchmark_lstm,
}


def main() -> None:
    name = sys.argv[1]
    try:
        context = GpuContext.from_environment()
        ratio = STEPS[name](context)
    except BenchmarkError as error:
        sys.exit(f"{name}: {error}")
    if context.torch_python is None and name != "kernels":
        print("PyTorch's side was skipped: ONMT_TORCH names no Python.")
        sys.exit(SKIPPED)
    if ratio:
        print(f"{name} ratio {ratio:.2f}")


main()
