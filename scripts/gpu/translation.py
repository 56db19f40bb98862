"""The translation race: the small model, the same weights and the same search on both sides.

PyTorch is given token ids, so only our time includes splitting the text into subwords.
"""

from itertools import cycle, islice, pairwise
from pathlib import Path
from statistics import median

from benchmark.archive import Archive
from benchmark.errors import RaceError
from benchmark.models import SMALL
from benchmark.prepared_data import PreparedData
from benchmark.process import Command
from benchmark.workspace import read_lines, write_lines
from gpu.track import CORES, Track, checked
from gpu.training import describe_model

BEAM_SIZE = 5
BATCH_SIZE = 30
WINDOW = 100 * BATCH_SIZE  # The lines that onmt-translate sorts by length at a time.
TIMED_WINDOWS = 3
ROUNDS = 3
TRAINING_EPOCHS = 4
# Rounding changes a few lines. With other weights or another search, most would differ.
LEAST_AGREEMENT = 0.7
VARIANTS = {"plain": [], "with -persistent_rnn": ["-persistent_rnn"]}


def race_translation(track: Track) -> float | None:
    data = track.prepare(SMALL)
    checked(data.train([*track.device_flags, "-end_epoch", TRAINING_EPOCHS], CORES))
    count, longest = (4, 4) if track.is_rehearsal else (WINDOW, 100)
    lines, sources = zip(*islice(cycle(_validation_sources(data)), count), strict=True)
    print(f"{count} validation sentences, beam {BEAM_SIZE}, batches of {BATCH_SIZE}")

    peer_output = track.workspace.folder / "peer.en"
    job = {
        "model": describe_model(data),
        "weights": str(data.best_model),
        "search": {"beam_size": BEAM_SIZE, "max_length": longest},
        "batch_size": BATCH_SIZE,
        "sources": sources,
        "output": str(peer_output),
    }
    peer = track.run_peer("translate", job)

    output = track.workspace.folder / "onmt.en"
    flags: Command = [
        *("-model", data.best_model, "-output", output, "-length_penalty", "average"),
        *("-beam_size", BEAM_SIZE, "-batch_size", BATCH_SIZE, "-max_sent_length", longest),
    ]
    seconds = {}
    for name, variant in VARIANTS.items():
        seconds[name] = _warm_seconds(track, [*flags, *variant], list(lines))
        if peer:
            _check_agreement(name, output, peer_output)
    return track.compare(seconds, peer, "for all")


def _validation_sources(data: PreparedData) -> list[tuple[str, list[int]]]:
    """As text and as ids."""
    archive = Archive(data.path)
    text = read_lines(data.path.parent / "val.de")
    ids = archive.integers("valid.source")
    spans = pairwise(archive.integers("valid.source.offsets"))
    return [
        (text[line - 1], ids[start:end])
        for line, (start, end) in zip(archive.integers("valid.lines"), spans, strict=True)
    ]


def _warm_seconds(track: Track, flags: Command, lines: list[str]) -> float:
    """What further copies of the lines add to a run, which leaves out the warm-up."""

    def seconds_for(copies: int) -> float:
        source = write_lines(track.workspace.folder / "source.de", lines * copies)
        arguments = [*track.device_flags, *flags, "-src", source]
        run = checked(track.workspace.run_ours("onmt-translate", arguments, CORES))
        return run.number(r"Translated .* in ([\d.]+) s")

    rounds = range(1 if track.is_rehearsal else ROUNDS)
    added = median(seconds_for(1 + TIMED_WINDOWS) - seconds_for(1) for _ in rounds)
    if added <= 0 and not track.is_rehearsal:
        raise RaceError("more lines took no more time; is another job using the GPU?")
    return added / TIMED_WINDOWS


def _check_agreement(name: str, ours: Path, peer: Path) -> None:
    pairs = list(zip(read_lines(ours), read_lines(peer), strict=True))
    agreement = sum(a.split() == b.split() for a, b in pairs) / len(pairs)
    print(f"  {name}: {agreement:.1%} of the lines equal PyTorch's")
    if agreement < LEAST_AGREEMENT:
        raise RaceError("the translations disagree, so the two sides did not do the same work")
