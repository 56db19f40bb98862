"""What onmt-translate's defaults gain and cost, against -raw. A check returns its worst ratio."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmark.decoders import DecoderBenchmark
from benchmark.pretrained import ENGLISH_TO_GERMAN, T5_SMALL, news
from benchmark.process import Command, available_cores
from benchmark.resumable import Resumable
from benchmark.workspace import Workspace, read_lines, write_lines

MAX_TIME_RATIO = 1.15
MAX_BLEU_LOSS = 1.5
MIN_NUMBERS_KEPT = 0.995
GERMAN_NUMBERS = (
    "null ein zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
    "dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn",
    "zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig",
)
T5_FLAGS: Command = ["-model", f"hf:{T5_SMALL}", *ENGLISH_TO_GERMAN]


@dataclass
class Translator:
    workspace: Workspace
    model_flags: Command
    seconds: float = 0  # Of the last run, without loading.

    def file(self, source: Path, *flags: str | Path) -> Path:
        output = self.workspace.folder / f"translated{source.suffix}"
        files: Command = [*self.model_flags, "-src", source, "-output", output, *flags]
        run = self.workspace.run_ours("onmt-translate", files, len(available_cores()))
        self.seconds = DecoderBenchmark.timing_of(run).seconds
        return output

    def lines(self, lines: list[str], *flags: str | Path) -> list[str]:
        return read_lines(
            self.file(write_lines(self.workspace.folder / "source.txt", lines), *flags)
        )


def _bleu(outputs: list[str], references: list[str], lowercase: bool = False) -> float:
    import sacrebleu  # Only the peers' Python has it, and any Python can list the checks.

    return float(sacrebleu.corpus_bleu(outputs, [references], lowercase=lowercase).score)


def _against_raw(
    translator: Translator, sources: list[str], references: list[str], rounds: int
) -> tuple[float, list[str], list[str]]:
    """Returns the ratio, and the outputs of the defaults and of -raw."""
    seconds: dict[str, list[float]] = {"false": [], "true": []}
    outputs = {}
    for _ in range(rounds):
        for raw, times in seconds.items():
            outputs[raw] = translator.lines(sources, "-raw", raw)
            times.append(translator.seconds)
    default, bare = (_bleu(output, references) for output in outputs.values())
    cost = min(seconds["false"]) / min(seconds["true"])
    print(f"BLEU {default:.2f}, and {bare:.2f} with -raw; {cost:.2f} times the time", flush=True)
    return min(default / bare, MAX_TIME_RATIO / cost), outputs["false"], outputs["true"]


def _numbers(text: str) -> set[str]:
    """Without separators. A time of the afternoon counts on both clocks."""
    text = re.sub(r"(?<!\d)(\d{1,3})\s(?=\d{3}\b)", r"\1", text)
    times = re.findall(r"\b(1[3-9]|2[0-3])(?:[.:]00|[.:](\d\d))? Uhr", text)
    joined = re.findall(r"\d+", re.sub(r"(?<=\d)[.,:](?=\d)", "", text))
    return {*joined, *(f"{int(hour) - 12}{minutes}" for hour, minutes in times)}


def _german_word(digits: str) -> str:
    """The usual start of a number's name, up to 100."""
    small, teens, tens = (words.split() for words in GERMAN_NUMBERS)
    larger = [f"{small[unit]}und{ten}" if unit else ten for ten in tens for unit in range(10)]
    names = [*small, *teens, *larger, "hundert"]
    return names[int(digits)] if int(digits) < len(names) else digits


def _numbers_kept(sources: list[str], references: list[str], outputs: list[str]) -> tuple[int, int]:
    """Of the numbers that source and reference both have in digits. A German word counts too."""
    kept = total = 0
    for source, reference, output in zip(sources, references, outputs, strict=True):
        for number in _numbers(source) & _numbers(reference):
            word = _german_word(number)
            is_in_words = (
                word.isalpha() and word != "ein" and re.search(rf"\b{word}", output.lower())
            )
            total += 1
            if number in _numbers(output) or is_in_words:
                kept += 1
            else:
                print(f"  {number} is not in: {output[:200]}")
    return kept, total


def captions_defaults(workspace: Workspace) -> float:
    """train on Multi30k with no options; translate test2016 as it is, in fives and in capitals"""
    model = workspace.folder / "captions"
    if not model.with_name("captions_best.safetensors").exists():
        flags: Command = ["-save_data", model, "-overwrite"]
        for flag, name in {
            "train_src": "train.de",
            "train_tgt": "train.en",
            "valid_src": "val.de",
            "valid_tgt": "val.en",
        }.items():
            flags = [
                *flags,
                f"-{flag}",
                write_lines(workspace.folder / name, workspace.corpus_lines(name)),
            ]
        workspace.run_ours("onmt-preprocess", flags, len(available_cores()))
        workspace.run_ours(
            "onmt-train", ["-data", model, "-save_model", model], len(available_cores())
        )
    translator = Translator(workspace, ["-model", model])
    sources, references = (
        workspace.corpus_lines(f"test_2016_flickr.{code}") for code in ["de", "en"]
    )
    ratio, plain, _ = _against_raw(translator, sources, references, rounds=7)

    def in_fives(lines: list[str]) -> list[str]:
        return [" ".join(lines[first : first + 5]) for first in range(0, len(lines), 5)]

    trials = {
        "Five to a line": (in_fives(sources), in_fives(plain), in_fives(references), False),
        "In capitals": ([line.upper() for line in sources], plain, references, True),
    }
    for name, (lines, usual, wanted, lowercase) in trials.items():
        outputs = [translator.lines(lines), translator.lines(lines, "-raw"), usual]
        default, bare, best = (_bleu(output, wanted, lowercase) for output in outputs)
        print(f"{name}: BLEU {default:.2f}, and {bare:.2f} with -raw; the plain run has {best:.2f}")
        ratio = min(ratio, default / (best - MAX_BLEU_LOSS))
    return ratio


def kyoto_defaults(workspace: Workspace) -> float:
    """train on the Kyoto corpus for half an hour with no other option; translate its dev set"""
    job, folder = Resumable(workspace, "kyoto"), Path(os.environ["KYOTO"])
    files: Command = ["-train_src", folder / "train.ja.gz", "-train_tgt", folder / "train.en.gz"]
    job.once("data", "onmt-preprocess", [*files, "-save_data", job / "data"])
    files = ["-data", job / "data", "-save_model", job / "model", "-overwrite"]
    job.once("model", "onmt-train", [*files, "-time_limit", "00:30:00"])
    sources, references = (read_lines(folder / f"dev.{code}.gz") for code in ["ja", "en"])
    translator = Translator(workspace, ["-model", job / "model"])
    return _against_raw(translator, sources, references, rounds=3)[0]


def news_defaults(workspace: Workspace) -> float:
    """translate newstest2017 with t5-small; count the numbers that survive; add a glossary"""
    translator = Translator(workspace, T5_FLAGS)
    sources, references = (read_lines(news(workspace, code)) for code in ["en", "de"])
    ratio, plain, bare = _against_raw(translator, sources, references, rounds=1)
    kept, total = _numbers_kept(sources, references, plain)
    print("With -raw:")
    kept_raw, _ = _numbers_kept(sources, references, bare)
    print(f"{kept} of {total} numbers are kept, and {kept_raw} with -raw")

    rows = [row.split("\t") for row in read_lines(Path(os.environ["WMT17"]) / "terms.tsv")[1:]]
    targets = {source: target for _, source, target in reversed(rows)}  # The first one counts.
    glossary = write_lines(
        workspace.folder / "terms.tsv", [f"{a}\t{b}" for a, b in targets.items()]
    )
    chosen = sorted({int(row[0]) - 1 for row in rows})
    outputs = dict(
        zip(
            chosen,
            translator.lines([sources[i] for i in chosen], "-glossary", glossary),
            strict=True,
        )
    )
    present = sum(targets[source] in outputs[int(line) - 1] for line, source, _ in rows)
    with_terms, without = (
        _bleu([texts[i] for i in chosen], [references[i] for i in chosen])
        for texts in (outputs, plain)
    )
    print(f"{present} of {len(rows)} terms are present")
    print(f"BLEU {with_terms:.2f} on their lines, and {without:.2f} without terms")
    return min(ratio, kept / total / MIN_NUMBERS_KEPT, present / len(rows), with_terms / without)


def _structure(path: Path) -> list[object]:
    """The blocks in their order, each with its links and code in any order."""
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

    def summary(token: Token) -> object:
        if token.type != "inline":
            return token.type, token.tag, token.content
        spans = [child for child in token.children or [] if child.type not in ("text", "softbreak")]
        return sorted((s.type, s.content * (s.type != "image"), str(s.attrs)) for s in spans)

    return [summary(token) for token in MarkdownIt().enable("table").parse(path.read_text("utf-8"))]


def manual_structure(workspace: Workspace) -> float:
    """translate this project's manual with t5-small, and compare its blocks, links and code"""
    root = Path(__file__).resolve().parents[2]
    pages = [root / "README.md", *sorted(root.glob("docs/*.md"))]
    translator = Translator(workspace, [*T5_FLAGS, "-quantize", "int8", "-beam_size", 2])
    changed = [page.name for page in pages if _structure(translator.file(page)) != _structure(page)]
    print(f"{len(pages) - len(changed)} of {len(pages)} pages keep their structure", *changed)
    return 1 - len(changed) / len(pages)


CHECKS: dict[str, Callable[[Workspace], float]] = {
    "captions-defaults": captions_defaults,
    "kyoto-defaults": kyoto_defaults,
    "news-defaults": news_defaults,
    "manual-structure": manual_structure,
}
