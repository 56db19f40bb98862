"""counts.py BUILD: counts what a step asks of a GPU, and prints each count beside its target."""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from gpu.emulator import Counts, Emulator

WORDS = 32_000
SENTENCE_LENGTH = 30
BATCH_SIZE = 267  # 8,000 tokens a side.
ATTENTIONS = 18  # In Transformer base.
UPDATES = 16  # The host collects the losses of this many at once.
MULTIPROCESSORS = 132
QUIET = "-overwrite -html_report false -report_every 1000"
TRAIN = f"onmt-train -gpuid 1 -save_model m {QUIET} -train_steps {{0}}"
BASE = "-config transformer-base -accum_count 1 -max_tokens 0"
NARROW = "-rnn_size 16 -word_vec_size 16 -heads 2 -transformer_ff 16"


@dataclass(frozen=True)
class Count:
    name: str
    value: float
    target: float
    is_floor: bool = False

    def of(self, subject: str) -> "Count":
        return replace(self, name=f"{subject}: {self.name}")

    def holds(self) -> bool:
        return self.value >= self.target if self.is_floor else self.value <= self.target

    def __str__(self) -> str:
        bound = f"at {'least' if self.is_floor else 'most'} {self.target:g}"
        return (
            f"{self.name:62} {self.value:8.4g}  {bound:14} {'holds' if self.holds() else 'MISSED'}"
        )


def aligned_share(step: Counts) -> float:
    return step["aligned_tensor_core_operations"] / step["gemm_operations"]


def transformer_counts(emulator: Emulator) -> list[Count]:
    command = f"{TRAIN} {BASE} -data long -max_batch_size {BATCH_SIZE}"
    step = emulator.per_step(command, UPDATES, UPDATES, is_dry=True)
    first_steps = emulator.per_step(command, 1, UPDATES - 1, is_dry=True)
    counts = [
        Count("kernels", step["kernel_launches"], 250),
        Count("GEMMs", step["gemms"], 210),
        Count("share of GEMM work on tensor cores and aligned", aligned_share(step), 0.99, True),
        Count(
            "launches for each attention",
            step.of("launches", "Attend", "KeyAndValue", "QueryGrad") / ATTENTIONS,
            3,
        ),
        Count(f"launches over 1 MB on under {MULTIPROCESSORS} blocks", step["narrow_launches"], 0),
        Count("GB cleared", step["memset_bytes"] / 1e9, 0.1),
        Count(
            "launches for a bias or ReLU",
            step.of("launches", "PlainEpilogue", "ActivateElement"),
            0,
        ),
        Count("chunks of the loss", step.of("launches", "LossOf"), 4),
        Count("launches that only convert", step.of("launches", "RoundVector", "Convert"), 5),
        Count("allocations after the first update", first_steps["allocations"], 0),
        Count(f"waits for results in {UPDATES} updates", step["downloads"] * UPDATES, 1),
    ]
    return [count.of("Transformer base") for count in counts]


def load_counts(emulator: Emulator) -> list[Count]:
    """Loads are counted as kernels run, so the model is narrow and the batch is two sentences."""
    words, sentences = 300, 2
    emulator.write_corpus("few", words, SENTENCE_LENGTH, 20)
    step = emulator.per_step(f"{TRAIN} {BASE} {NARROW} -data few -max_batch_size {sentences}", 1, 1)
    source, target, row_bytes = (
        sentences * SENTENCE_LENGTH,
        sentences * (SENTENCE_LENGTH + 1),
        16 * 2,
    )
    query_bytes, key_bytes = (
        6 * (source + 2 * target) * row_bytes,
        6 * (2 * source + target) * row_bytes,
    )
    key_loads = (step.of("wide_load_bytes", "AttendInTilesILi") - query_bytes) / (2 * key_bytes)
    logit_loads = step.of("wide_load_bytes", "LossOf") / (target * (words + 4) * 2)
    return [
        Count(
            "Attention: loads of a key row for 31 queries",
            key_loads if key_loads > 0 else SENTENCE_LENGTH,
            1,
        ),
        Count("The loss's kernel: reads of the logits", logit_loads or 3, 2),
    ]


def lstm_counts(emulator: Emulator) -> list[Count]:
    """The lengths are those of Multi30k's batches. Without graphs, each node counts as a launch."""
    emulator.write_corpus("short", 10_001, 14, 64 * 3 * UPDATES)
    command = f"{TRAIN} -data short -config opennmt -max_batch_size 64 -cuda_graphs no"
    step = emulator.per_step(command, UPDATES, UPDATES, is_dry=True)
    counts = [
        Count(
            "kernels, GEMMs and fills",
            step["kernel_launches"] + step["gemms"] + step["memsets"],
            430,
        ),
        Count("share of GEMM work on tensor cores and aligned", aligned_share(step), 0.99, True),
    ]
    return [count.of("The LSTM") for count in counts]


def search_counts(emulator: Emulator) -> list[Count]:
    """Search needs real scores, so the model is narrow, which changes no count."""
    rows = 32
    emulator.run(
        f"onmt-train -data long -save_model narrow {BASE} {NARROW} "
        f"-max_batch_size 1 -train_steps 1 {QUIET}"
    )
    (emulator.folder / "source").write_text("".join(f"w{i} w1 w2\n" for i in range(rows // 4)))
    command = "onmt-translate -gpuid 1 -model narrow -src source -output out -raw"
    command += " -min_length {0} -max_sent_length {0}"
    step = emulator.per_step(command, 3, 2)
    counts = [
        Count("kernels", step["kernel_launches"], 40),
        Count("uploads", step["uploads"], 1),
        Count("downloads", step["downloads"], 1),
        Count("waits", step["synchronizations"], 1),
        Count(
            f"blocks of top-k at {rows} rows", step.of("blocks", "BestOf"), MULTIPROCESSORS, True
        ),
        Count(
            "reads of the logits in top-k",
            step.of("wide_load_bytes", "BestOf") / (rows * (WORDS + 8) * 4) or 3,
            1,
        ),
    ]
    return [count.of("A decoding step") for count in counts]


def code_counts(build: Path) -> list[Count]:
    """From the machine code for sm_90."""
    command: list[str | Path] = [
        "cuobjdump",
        "-sass",
        "-arch",
        "sm_90",
        build / "lib/libonmt_cuda.so",
    ]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    kernels = {part.split()[0]: part for part in listing.split("Function : ")[1:]}

    def share_with(instruction: str, *names: str) -> float:
        chosen = [code for kernel, code in kernels.items() if any(name in kernel for name in names)]
        return sum(instruction in code for code in chosen) / max(len(chosen), 1)

    spills = sum(len(re.findall(r"\b(?:STL|LDL)\b", code)) for code in kernels.values())
    return [
        Count(
            "Code: share of attention's kernels with HMMA",
            share_with("HMMA", "AttendInTiles"),
            1,
            True,
        ),
        Count(
            "Code: share of element and norm kernels with LDG.E.128",
            share_with("LDG.E.128", "Pointwise", "RoundVector", "NormalizeVectors"),
            1,
            True,
        ),
        Count("Code: loads and stores of spills", spills, 0),
    ]


def main() -> None:
    build = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        emulator = Emulator(build, Path(folder))
        emulator.run("onmt-doctor -gpuid 1 -quick")  # A dry run could not check the fast paths.
        emulator.write_corpus("long", WORDS, SENTENCE_LENGTH, BATCH_SIZE * 3 * UPDATES)
        counts = [
            *transformer_counts(emulator),
            *load_counts(emulator),
            *lstm_counts(emulator),
            *search_counts(emulator),
            *code_counts(build),
        ]
    print(*counts, sep="\n")
    sys.exit(not all(count.holds() for count in counts))


main()
