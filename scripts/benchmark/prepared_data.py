"""Multi30k German to English, prepared by onmt-preprocess for one of the reference models."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from benchmark.archive import Archive
from benchmark.models import ReferenceModel
from benchmark.process import Command, Finished, available_cores
from benchmark.workspace import Workspace, empty_folder, write_lines

Pair = tuple[list[int], list[int]]  # Source and target ids, without <s> or </s>.


@dataclass(frozen=True)
class PreparedData:
    workspace: Workspace
    model: ReferenceModel
    path: Path

    def vocabulary(self, side: str) -> list[str]:
        return Archive(self.path).vocabulary(side)

    def pairs_by_line(self) -> dict[int, Pair]:
        archive = Archive(self.path)
        pairs = zip(sentences(archive, "source"), sentences(archive, "target"), strict=True)
        return dict(zip(archive.integers("train.lines"), pairs, strict=True))

    @property
    def best_model(self) -> Path:
        """The best model of the last call of train()."""
        return self.path.parent / "run" / "model_best.safetensors"

    def train(self, flags: Command, threads: int) -> Finished:
        files: Command = [
            "-data",
            self.path,
            "-save_model",
            empty_folder(self.best_model.parent) / "model",
        ]
        arguments = [*files, *self.model.our_flags.split(), *flags, "-threads", threads]
        return self.workspace.run_ours("onmt-train", arguments, threads)


def prepare(
    workspace: Workspace, model: ReferenceModel, validation_lines: int | None
) -> PreparedData:
    """Prepares the data again on each call, so that no benchmark uses an older build's file."""
    folder = empty_folder(workspace.folder / f"data-{model.name}")
    flags: list[str | Path] = ["-save_data", folder / "data", *model.preprocess_flags.split()]
    for flag, name, count in [
        ("-train_src", "train.de", None),
        ("-train_tgt", "train.en", None),
        ("-valid_src", "val.de", validation_lines),
        ("-valid_tgt", "val.en", validation_lines),
    ]:
        lines = [model.split(line) for line in workspace.corpus_lines(name)[:count]]
        flags += [flag, write_lines(folder / name, lines)]
    if model.padded_to:
        source_words, target_words = model.padded_to
        flags += ["-src_vocab", _padded_dict(folder / "train.de", source_words)]
        flags += ["-tgt_vocab", _padded_dict(folder / "train.en", target_words)]
    workspace.run_ours("onmt-preprocess", flags, len(available_cores()))
    return PreparedData(workspace, model, folder / "data-train.onmt")


def _padded_dict(text: Path, size: int) -> Path:
    words = [word for word, _ in Counter(text.read_text(encoding="utf-8").split()).most_common()]
    words += [f"<unused{i}>" for i in range(size - len(words))]
    tokens = ["<blank>", "<unk>", "<s>", "</s>", *words]
    lines = [f"{token} {i}" for i, token in enumerate(tokens, start=1)]
    return write_lines(text.with_name(f"{text.name}.dict"), lines)


def sentences(archive: Archive, side: str) -> list[list[int]]:
    ids = archive.integers(f"train.{side}")
    return [ids[start:end] for start, end in pairwise(archive.integers(f"train.{side}.offsets"))]
