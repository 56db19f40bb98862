"""The translation races: the same weights and the same search on both sides.

PyTorch is given token ids, so only our time includes splitting the text into subwords.
"""

from itertools import cycle, islice, pairwise
from pathlib import Path

from benchmark.archive import Archive
from benchmark.errors import BenchmarkError
from benchmark.models import ReferenceModel
from benchmark.plain_pytorch import describe_model
from benchmark.prepared_data import PreparedData
from benchmark.process import Command
from benchmark.workspace import read_lines, write_lines
from gpu.context import CORES, GpuContext, checked, on_gpu
from gpu.training import UNSAVED

BEAM_SIZE = 5
BATCH_SIZE = 30
WINDOW = 100 * BATCH_SIZE  # The lines that onmt-translate sorts by length at a time.
ROUNDS = 3
TRAINING_EPOCHS = 4
# Rounding to tf32 changes a few lines, and to 16 bits many. With other weights or another
# search, most would differ.
MIN_AGREEMENT = 0.6


def benchmark_translation(context: GpuContext, model: ReferenceModel) -> float | None:
    data = context.prepare(model)
    checked(data.train([*on_gpu("auto"), *UNSAVED, "-end_epoch", TRAINING_EPOCHS], CORES))
    count, longest = (4, 4) if context.is_rehearsal else (WINDOW, 100)
    lines, sources = zip(*islice(cycle(_validation_sources(data)), count), strict=True)
    print(f"{count} validation sentences, beam {BEAM_SIZE}, batches of {BATCH_SIZE}")

    peer_output = context.workspace.folder / "peer.en"
    job = {
        "model": describe_model(data),
        "weights": str(data.best_model),
        "search": {"beam_size": BEAM_SIZE, "max_length": longest},
        "batch_size": BATCH_SIZE,
        "sources": sources,
        "output": str(peer_output),
    }
    peers = context.race_peer("translate", job)

    output = context.workspace.folder / "onmt.en"
    flags: Command = [
        *("-model", data.best_model, "-output", output, "-length_penalty", "average"),
        *("-beam_size", BEAM_SIZE, "-batch_size", BATCH_SIZE, "-max_sent_length", longest),
    ]
    variants = {precision: on_gpu(precision) for precision in context.precisions}
    if "transformer" not in model.name:
        variants["tf32 with -persistent_rnn"] = [*on_gpu("tf32"), "-persistent_rnn"]
    seconds = {}
    for name, variant in variants.items():
        seconds[name] = _warm_seconds(context, [*flags, *variant], list(lines))
        if name in peers:
            _check_agreement(name, output, Path(f"{peer_output}.{name}"))
    return context.compare(seconds, peers, "for all")


def _validation_sources(data: PreparedData) -> list[tuple[str, list[int]]]:
    """Each validation source sentence, as text and as ids."""
    archive = Archive(data.path)
    text = read_lines(data.path.parent / "val.de")
    ids = archive.integers("valid.source")
    spans = pairwise(archive.integers("valid.source.offsets"))
    return [
        (text[line - 1], ids[start:end])
        for line, (start, end) in zip(archive.integers("valid.lines"), spans, strict=True)
    ]


def _warm_seconds(context: GpuContext, flags: Command, lines: list[str]) -> list[float]:
    """The time that one more copy of the lines adds to a run. This excludes the warm-up."""

    def seconds_for(copies: int) -> float:
        source = write_lines(context.workspace.folder / "source.de", lines * copies)
        arguments = [*flags, "-src", source, "-raw"]
        run = checked(context.workspace.run_ours("onmt-translate", arguments, CORES))
        return run.number(r"Translated .* in ([\d.]+) s")

    rounds = range(1 if context.is_rehearsal else ROUNDS)
    added = [seconds_for(2) - seconds_for(1) for _ in rounds]
    if min(added) <= 0 and not context.is_rehearsal:
        raise BenchmarkError("more lines took no more time; is another job using the GPU?")
    return added


def _check_agreement(name: str, ours: Path, peer: Path) -> None:
    pairs = list(zip(read_lines(ours), read_lines(peer), strict=True))
    agreement = sum(a.split() == b.split() for a, b in pairs) / len(pairs)
    print(f"  {name}: {agreement:.1%} of the lines equal PyTorch's")
    if agreement < MIN_AGREEMENT and name in ("fp32", "tf32"):
        raise BenchmarkError("the translations disagree, so the two sides did not do the same work")
