"""Training races. onmt-train logs its batches, and PyTorch replays them."""

from benchmark.errors import BenchmarkError
from benchmark.models import ReferenceModel
from benchmark.plain_pytorch import describe_model, describe_recipe
from benchmark.prepared_data import PreparedData
from benchmark.process import Command, Finished
from gpu.context import CORES, GpuContext, checked, on_gpu

WARM_UP_EPOCHS = 2  # A graph is recorded on its shape's second use.
TIMED_EPOCHS = 3
VARIANTS = {" without graphs": ["-cuda_graphs", "no"], " with graphs": ["-cuda_graphs", "yes"]}
UNSAVED: Command = ["-decay_method", "none", "-save_every_epochs", 0, "-html_report", "false"]
LOGS_BATCHES: Command = ["-log_level", "DEBUG"]


def benchmark_training(context: GpuContext, model: ReferenceModel) -> float | None:
    data = context.prepare(model)
    epochs = WARM_UP_EPOCHS + (1 if context.is_rehearsal else TIMED_EPOCHS)
    # There is one report, at each epoch's end.
    flags: Command = [*UNSAVED, *LOGS_BATCHES, "-end_epoch", epochs, "-report_every", 1_000_000]
    runs = {
        precision + name: checked(data.train([*on_gpu(precision), *variant, *flags], CORES))
        for precision in context.precisions
        for name, variant in VARIANTS.items()
    }
    first = next(iter(runs.values()))
    if any(_batches(run) != _batches(first) for run in runs.values()):
        raise BenchmarkError("onmt's runs had different batches")

    tokens = sum(len(target) + 1 for _, target in data.pairs_by_line().values())
    print(f"{len(_batches(first)) // epochs} batches and {tokens:,} target tokens in an epoch")
    seconds = {
        name: [tokens / s for s in speeds(run, epochs)[WARM_UP_EPOCHS:]]
        for name, run in runs.items()
    }
    peers = replay_in_peer(context, data, first, epochs, WARM_UP_EPOCHS)
    return context.compare(seconds, peers, "an epoch")


def replay_in_peer(
    context: GpuContext, data: PreparedData, ours: Finished, rounds: int, warm_up_rounds: int
) -> dict[str, Finished]:
    """PyTorch trains on the batches of our run, which it times in `rounds` equal parts."""
    job = {
        "model": describe_model(data),
        "recipe": describe_recipe(data.model),
        "pairs": data.pairs_by_line(),
        "batches": _batches(ours),
        "compiles": False,
        "rounds": rounds,
        "warm_up_rounds": warm_up_rounds,
    }
    peers = context.race_peer("train", job)
    parameters = r"Training (\d+) parameters"
    if any(peer.number(parameters) != ours.number(parameters) for peer in peers.values()):
        raise BenchmarkError("the two sides' models differ in their numbers of parameters")
    return peers


def _batches(run: Finished) -> list[list[int]]:
    return [list(map(int, lines.split())) for lines in run.find_all(r"Batch of lines ([\d ]+)")]


def speeds(run: Finished, reports: int) -> list[float]:
    """In target tokens a second."""
    found = [float(speed) for speed in run.find_all(r"Target tokens/s ([\d.]+)")]
    if len(found) != reports:
        raise BenchmarkError(f"onmt-train should report {reports} speeds, and not {len(found)}")
    return found
