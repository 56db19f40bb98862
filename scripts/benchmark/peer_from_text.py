"""Stored timings of the peer, which takes half an hour to train on raw Multi30k.

The peer is timed once for each CPU model. peer_records.json holds the timings from our machines.
New timings go to the work folder, and take precedence.
"""

import json
import re
import sys
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from benchmark.process import Command
from benchmark.workspace import Workspace, empty_folder, write_lines

FILE_NAME = "peer_records.json"
SPLITS = ["train", "val", "test_2016_flickr"]


@dataclass(frozen=True)
class PeerRecipe:
    subwords: int
    flags: str
    steps: int

    def __str__(self) -> str:
        return f"{self.subwords} subwords, {self.flags} -train_steps {self.steps}"


@dataclass(frozen=True)
class PeerRecord:
    cpu: str
    recipe: str
    peer: str
    date: str
    cpu_seconds: float
    peak_mib: float
    validation_bleu: float
    test_bleu: float


def cpu_model() -> str:
    """The CPU's name and model numbers. Virtual machines often report only a generic name."""
    first = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", first, re.MULTILINE))
    keys = ["model name", "cpu family", "model", "CPU implementer", "CPU part"]
    return ", ".join(fields[key] for key in keys if key in fields)


def raw_corpus(workspace: Workspace, name: str) -> Path:
    folder = empty_folder(workspace.folder / name)
    for file in (f"{split}.{language}" for split in SPLITS for language in ["de", "en"]):
        write_lines(folder / file, workspace.corpus_lines(file))
    return folder


def peer_record(workspace: Workspace, recipe: PeerRecipe, retime: bool) -> PeerRecord:
    own_file = workspace.folder / FILE_NAME
    own, shipped = _read(own_file), _read(Path(__file__).with_name(FILE_NAME))
    for record in [] if retime else own + shipped:
        if (record.cpu, record.recipe) == (cpu_model(), str(recipe)):
            print(f"  reusing the time of {record.peer} from {record.date}, on {record.cpu}")
            return record
    print(f"  timing the peer on {cpu_model()}, this once", file=sys.stderr, flush=True)
    record = _measure(workspace, recipe)
    own_file.write_text(json.dumps([asdict(r) for r in [record, *own]], indent=2) + "\n")
    return record


def _read(path: Path) -> list[PeerRecord]:
    return [PeerRecord(**r) for r in json.loads(path.read_text())] if path.exists() else []


def _measure(workspace: Workspace, recipe: PeerRecipe) -> PeerRecord:
    folder = raw_corpus(workspace, "peer-from-text")
    flags: Command = [folder, recipe.subwords, *recipe.flags.split(), "-train_steps", recipe.steps]
    run = workspace.run_peer("benchmark.peer.train_from_text", flags, 1)

    def bleu(split: str) -> float:
        subwords, output = folder / "subwords.model", folder / f"{split}.output"
        flags: Command = [
            *("-model", folder / f"model_step_{recipe.steps}.pt", "-beam_size", 5),
            *("-src", folder / f"{split}.de", "-output", output, "-batch_size", 30),
            *("-transforms", "sentencepiece"),
            *("-src_subword_model", subwords, "-tgt_subword_model", subwords),
        ]
        workspace.run_peer("onmt.bin.translate", flags, 1)
        return workspace.bleu(folder / f"{split}.en", output)

    return PeerRecord(
        cpu=cpu_model(),
        recipe=str(recipe),
        peer=workspace.describe_peer(),
        date=datetime.now(UTC).date().isoformat(),
        cpu_seconds=round(run.cpu_seconds, 1),
        peak_mib=round(run.peak_mib),
        validation_bleu=bleu("val"),
        test_bleu=bleu("test_2016_flickr"),
    )
