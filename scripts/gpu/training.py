"""Training benchmarks. onmt-train logs its batches, and PyTorch replays them."""

from statistics import median

from benchmark.errors import BenchmarkError
from benchmark.models import ReferenceModel
from benchmark.prepared_data import PreparedData
from benchmark.process import Command, Finished
from gpu.context import CORES, GpuContext, checked

WARM_UP_EPOCHS = 2  # A graph is recorded on its shape's second use.
TIMED_EPOCHS = 3
VARIANTS = {"plain": [], "with -cuda_graphs": ["-cuda_graphs"]}


def benchmark_training(context: GpuContext, model: ReferenceModel) -> float | None:
    data = context.prepare(model)
    epochs = WARM_UP_EPOCHS + (1 if context.is_rehearsal else TIMED_EPOCHS)
    runs = {name: _train(context, data, epochs, flags) for name, flags in VARIANTS.items()}
    batches = _batches(runs["plain"])
    if any(_batches(run) != batches for run in runs.values()):
        raise BenchmarkError("onmt's runs had different batches")

    job = {
        "model": describe_model(data),
        "recipe": _recipe(data.model),
        "pairs": data.pairs_by_line(),
        "batches": batches,
        "epochs": epochs,
        "warm_up_epochs": WARM_UP_EPOCHS,
    }
    peer = context.run_peer("train", job)
    parameters = r"Training (\d+) parameters"
    if peer and peer.number(parameters) != runs["plain"].number(parameters):
        raise BenchmarkError("the two sides' models differ in their numbers of parameters")

    tokens = sum(len(target) + 1 for _, target in data.pairs_by_line().values())
    print(f"{len(batches) // epochs} batches and {tokens:,} target tokens in an epoch")
    seconds = {name: tokens / _median_speed(run, epochs) for name, run in runs.items()}
    return context.compare(seconds, peer, "an epoch")


def describe_model(data: PreparedData) -> dict[str, int]:
    """The arguments of gpu.peer.model.Model."""
    return {
        "source_words": len(data.vocabulary("source")),
        "target_words": len(data.vocabulary("target")),
        "size": data.model.size,
        "layers": data.model.layers,
        "directions": data.model.directions,
    }


def _recipe(model: ReferenceModel) -> dict[str, str]:
    """The training options for PyTorch: the model's flags, or else onmt-train's defaults."""
    defaults = {"dropout": "0.3", "label_smoothing": "0", "optim": "sgd", "learning_rate": "1"}
    words = model.our_flags.split()
    return defaults | {k: words[words.index(f"-{k}") + 1] for k in defaults if f"-{k}" in words}


def _train(context: GpuContext, data: PreparedData, epochs: int, variant: Command) -> Finished:
    flags: Command = [
        *("-end_epoch", epochs, "-decay_method", "none", "-save_every_epochs", 0),
        *("-report_every", 1_000_000, "-log_level", "DEBUG"),  # One report, at each epoch's end.
    ]
    return checked(data.train([*context.device_flags, *variant, *flags], CORES))


def _batches(run: Finished) -> list[list[int]]:
    return [list(map(int, lines.split())) for lines in run.find_all(r"Batch of lines ([\d ]+)")]


def _median_speed(run: Finished, epochs: int) -> float:
    speeds = [float(speed) for speed in run.find_all(r"Target tokens/s ([\d.]+)")]
    if len(speeds) != epochs:
        raise BenchmarkError(f"onmt-train should report one speed for each of {epochs} epochs")
    return median(speeds[WARM_UP_EPOCHS:])
