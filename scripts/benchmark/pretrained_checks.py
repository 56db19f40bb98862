"""Checks of pretrained models' output. Each returns its lowest result over that result's target."""

from collections.abc import Callable
from pathlib import Path

from benchmark.pretrained import ENGLISH_TO_GERMAN, T5_INSTRUCTION, T5_SMALL, fine_tune_t5, news
from benchmark.process import Command, available_cores
from benchmark.workspace import Workspace, empty_folder, read_lines

MIN_BLEU = 26.0
MAX_INT8_LOSS = 0.3
MIN_AGREEMENT = 0.99
T5_MAX_LENGTH = 300  # From its config's settings for translation, which generate() does not read.
GREEDY: Command = ["-beam_size", 1, "-raw"]


def _translate(workspace: Workspace, model: str | Path, source: Path, flags: Command) -> Path:
    output = workspace.folder / "news.onmt.de"
    files: Command = ["-model", model, "-src", source, "-output", output]
    workspace.run_ours("onmt-translate", [*files, *flags], len(available_cores()))
    return output


def _run_transformers(
    workspace: Workspace, job: str, model: str | Path, source: Path, is_t5: bool
) -> Path:
    output = workspace.folder / f"news.{job}"
    flags: Command = (
        ["--instruction", T5_INSTRUCTION, "--max_length", T5_MAX_LENGTH] if is_t5 else []
    )
    module = "benchmark.peer.transformers_text"
    workspace.run_peer(module, [job, model, source, output, *flags], len(available_cores()))
    return output


def _agreement(name: str, ours: Path, theirs: Path) -> float:
    pairs = list(zip(read_lines(ours), read_lines(theirs), strict=True))
    same = sum(a.split() == b.split() for a, b in pairs)
    print(f"{name}: {same} of {len(pairs)} lines are the same", flush=True)
    return same / len(pairs) / MIN_AGREEMENT


def t5_bleu(workspace: Workspace) -> float:
    """translate newstest2017 with t5-small in fp32 and int8, and score it"""
    source, reference = news(workspace, "en"), news(workspace, "de")
    bleu = {}
    for quantize in ["none", "int8"]:
        flags: Command = [*ENGLISH_TO_GERMAN, "-quantize", quantize]
        bleu[quantize] = workspace.bleu(
            reference, _translate(workspace, f"hf:{T5_SMALL}", source, flags)
        )
    print(f"sacreBLEU: fp32 {bleu['none']:.2f}, int8 {bleu['int8']:.2f}")
    return min(bleu["none"] / MIN_BLEU, bleu["int8"] / (bleu["none"] - MAX_INT8_LOSS))


def pretrained_agreement(workspace: Workspace) -> float:
    """compare the greedy output of four real models with that of transformers"""
    ratios = []
    for model in [
        T5_SMALL,
        "google/flan-t5-small",
        "google/flan-t5-base",
        "facebook/bart-large-cnn",
    ]:
        is_t5 = "t5" in model
        source = news(workspace, "en", 300 if is_t5 else 50)
        ours = _translate(
            workspace, f"hf:{model}", source, [*GREEDY, *(ENGLISH_TO_GERMAN if is_t5 else [])]
        )
        theirs = _run_transformers(workspace, "translate", model, source, is_t5)
        ratios.append(_agreement(model, ours, theirs))
    return min(ratios)


def export_agreement(workspace: Workspace) -> float:
    """compare a fine-tuned t5-small with its exports in CTranslate2, transformers and PEFT"""
    tuned, _ = fine_tune_t5(workspace, 1000, len(available_cores()))
    source = news(workspace, "en", 300)
    ours = _translate(workspace, tuned, source, GREEDY)
    exports = {}
    for name in ["transformers", "peft", "ctranslate2"]:
        exports[name] = empty_folder(workspace.folder / f"export-{name}")
        flags: Command = ["export", tuned, "-format", name, "-output_model", exports[name]]
        workspace.run_ours("onmt-model", flags, 1)

    ratios = [
        _agreement(
            name, ours, _run_transformers(workspace, "translate", exports[name], source, True)
        )
        for name in ["transformers", "peft"]
    ]
    tokens = _run_transformers(workspace, "tokenize", exports["transformers"], source, True)
    theirs = workspace.folder / "news.peer.de"
    workspace.run_peer(
        "benchmark.peer.ctranslate2_tokens", [exports["ctranslate2"], tokens, theirs], 1
    )
    return min(*ratios, _agreement("ctranslate2", ours, theirs))


CHECKS: dict[str, Callable[[Workspace], float]] = {
    "t5-bleu": t5_bleu,
    "pretrained-agreement": pretrained_agreement,
    "export-agreement": export_agreement,
}
