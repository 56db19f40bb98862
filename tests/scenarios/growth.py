"""Runs each reader and text option on awkward input of growing size, and compares the CPU times.

growth.py [TEXT]

Ten times the input may take twenty times as long, or be refused as quickly. TEXT chooses the trials
whose names hold it. The programs must be on the path.
"""

import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

SAMPLES = Path(__file__).resolve().parents[2] / "data" / "samples"
SIZES = (100, 1_000, 10_000, 100_000)
MAX_RATIO, ENOUGH_SECONDS = 20, 0.15
TRANSLATE = "onmt-translate -model tiny -output out -threads 1 -beam_size 1 -max_length_ratio 0.1"
PREPROCESS = "onmt-preprocess -overwrite -save_data new -threads 1 -subword none -valid_size 1"
Content = Callable[[int], str]

# Each is repeated to make one long line.
RUNS = (  # noqa: SIM905
    '語|ж |\u0301\u0323|\u200d😀|\u00ad|a|A |a. |Dr. |1|1 |1,|1.5 km |dog | |\t|!|. |"|(|[|[a](|'
    "*a |_|`|` ``|\\|&|&a|&amp;|$|<|<a |x='<a y=z' |<b>|<b>a</b> |</b>|<!--|<code>|<a>1</a>|%|%s |"
    "%(|{|{a}|{{|{%|{a, plural, one {|a@|a.|a-|http://|www.|｟"
).split("|")
DOCUMENTS = {
    "txt": "{}\n",
    "html": "<p>{}</p>",
    "md": "{}\n",
    "srt": "1\n00:00:01,000 --> 00:00:02,000\n{}\n",
}
# A file's start, the unit that is repeated with its number for @, and the file's end.
UNITS = {
    "html": [
        ("", "<p>A dog @</p>", ""),
        ("", "<div>", "A dog"),
        ("<p ", "a@=1 ", ">A dog</p>"),
        ("", "<b>", "A dog"),
    ],
    "md": [
        ("", "- A dog @\n", ""),
        ("", "> ", "A dog"),
        ("", "[a@]: /b\n", "A dog"),
        ("a|b\n-|-\n", "1|@\n", ""),
        ("", "A dog\n", ""),
    ],
    "srt": [
        ("", "@\n00:00:01,000 --> 00:00:02,000\nA dog\n\n", ""),
        ("1\n00:00:01,000 --> 00:00:02,000\n", "a dog\n", ""),
    ],
    "vtt": [("WEBVTT\n\n", "00:01.000 --> 00:02.000\nA dog @\n\n", "")],
    "json": [("{\n", '"k@": "A dog",\n', '"z": "A"}'), ("{\n", '"k": {', "")],
    "po": [
        ("", 'msgid "A dog @"\nmsgstr ""\n\n', ""),
        ('msgid ""\n', '"A dog "\n', 'msgstr ""\n'),
        ("", "#, c-format\n", 'msgid "A"\nmsgstr ""\n'),
    ],
    "xml": [
        ("<resources>", '<string name="k@">A dog</string>', "</resources>"),
        ('<resources><string name="k">', "<b>", ""),
    ],
    "xlf": [
        (
            '<xliff version="1.2"><file><body>',
            '<trans-unit id="@"><source>A dog</source></trans-unit>',
            "</body></file></xliff>",
        ),
        (
            '<xliff version="1.2"><file><body><trans-unit id="1"><source>',
            'a <x id="@"/>',
            "</source></trans-unit></body></file></xliff>",
        ),
    ],
}
CORPORA = {
    "tsv": [("", "A dog @\tEin Hund\n", ""), ("a\tb\n", "a\t", "\n")],
    "csv": [("en,de\n", "A dog @,Ein Hund\n", ""), ('en,de\n"', "a\n", "")],
    "jsonl": [
        ("", '{"en": "A dog @", "de": "Ein Hund"}\n', ""),
        ("{", '"k@": "a",', '"en": "a", "de": "b"}\n'),
    ],
    "po": [("", 'msgid "A dog @"\nmsgstr "Ein Hund"\n\n', "")],
    "tmx": [
        (
            '<tmx><header srclang="en"/><body>',
            '<tu><tuv xml:lang="en"><seg>A @</seg></tuv><tuv xml:lang="de"><seg>B</seg></tuv></tu>',
            "</body></tmx>",
        )
    ],
}


def repeated(start: str, unit: str, end: str) -> Content:
    return lambda n: start + "".join(unit.replace("@", str(i)) for i in range(n)) + end


def line_of(run: str, frame: str = "{}\n") -> Content:
    return lambda n: frame.format(f"A dog {run * n} runs.")


def trials() -> Iterator[tuple[str, str, Content]]:
    """Yields a name, a command that reads the file named by its last word, and that file."""
    for run in RUNS:
        for kind, frame in DOCUMENTS.items():
            yield f"{kind} {run!r}", f"{TRANSLATE} -src in.{kind}", line_of(run, frame)
        as_json = line_of(json.dumps(run)[1:-1], '{{\n"k": "{}"}}')
        yield f"json {run!r}", f"{TRANSLATE} -src in.json", as_json
        rules = "-mode aggressive -joiner_annotate -case_feature -segment_numbers -segment_case"
        yield f"tokenize {run!r}", f"onmt-tokenize {rules} -output out -input in", line_of(run)
    for run in ("dog ", "語", "A dog. "):
        for flags in (
            "-raw",
            "-glossary terms.tsv",
            "-output_format jsonl",
            "-split_sentences false",
        ):
            yield f"{flags} {run!r}", f"{TRANSLATE} {flags} -src in", line_of(run)
        for scorer in ("bleu", "chrf"):
            yield f"{scorer} {run!r}", f"onmt-score -scorer {scorer} -hyp in -ref in", line_of(run)
    for kind, shapes in UNITS.items():
        for shape in shapes:
            yield f"{kind} {shape[1]!r}", f"{TRANSLATE} -src in.{kind}", repeated(*shape)
    for kind, shapes in CORPORA.items():
        for shape in shapes:
            yield f"corpus {kind} {shape[1]!r}", f"{PREPROCESS} -train in.{kind}", repeated(*shape)
    for flag in ("-glossary", "-translation_memory"):
        yield flag, f"{TRANSLATE} -src terms.txt {flag} in.tsv", repeated("", "dog @\tHund\n", "")


def cpu_seconds(command: str, work: Path) -> tuple[float, int]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    script = f"rm -f out; ulimit -t 20 -v 4000000; exec {command}"
    done = subprocess.run(["bash", "-c", script], cwd=work, capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.returncode


def train_tiny(work: Path) -> None:
    """A model so small that translating hides no other cost."""
    corpus = f"-train_src {SAMPLES}/valid.en -train_tgt {SAMPLES}/valid.de -valid_size 10"
    shape = "-layers 1 -rnn_size 16 -word_vec_size 16"
    for command in (
        f"onmt-preprocess {corpus} -subword bpe -subword_size 300 -save_data tiny",
        f"onmt-train -data tiny -save_model tiny {shape} -end_epoch 1",
    ):
        assert cpu_seconds(command, work)[1] == 0, command
    (work / "terms.tsv").write_text("dog\tHund\n")
    (work / "terms.txt").write_text("A dog 7\n")


def main(only: str, work: Path) -> None:
    train_tiny(work)
    count = failures = 0
    for name, command, content in trials():
        if only not in name:
            continue
        runs: list[tuple[float, int]] = []
        for size in SIZES:
            (work / command.split()[-1]).write_text(content(size))
            runs.append(cpu_seconds(command, work))
            if len(runs) > 1 and runs[-1][0] > ENOUGH_SECONDS:
                break
        (small, _), (large, status) = runs[-2:]
        count += 1
        if status not in (0, 2) or large > MAX_RATIO * small + ENOUGH_SECONDS:
            failures += 1
            print(f"{name}: {small:.2f} s, then {large:.2f} s with status {status}", flush=True)
    print(f"{count - failures} of {count} trials grow in proportion")
    sys.exit(failures > 0)


with tempfile.TemporaryDirectory() as folder:
    main("".join(sys.argv[1:2]), Path(folder))
