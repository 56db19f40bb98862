"""terms_and_markup.py ONMT_BIN MODEL MULTI30K [SET]: -glossary and -protect on real sentences.

The word pairs come from the references, by how often they stand together in the corpus.
"""

import gzip
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree

Pairs = list[tuple[str, str]]


def read_pairs(corpus: Path, name: str) -> Pairs:
    def lines(language: str) -> list[str]:
        path = next(corpus.glob(f"{name}.{language}*"))
        data = path.read_bytes()
        return (gzip.decompress(data) if path.suffix == ".gz" else data).decode().split("\n")[:-1]

    return list(zip(lines("de"), lines("en"), strict=True))


def words(text: str) -> list[str]:
    return re.findall(r"[\w-]+", text)


def glossary_of(test: Pairs, train: Pairs) -> dict[str, str]:
    """Long words whose best match, by Dice's coefficient, is in each of their references."""
    wanted = {word for source, _ in test for word in words(source) if len(word) > 3}
    sources: Counter[str] = Counter()
    targets: Counter[str] = Counter()
    together: dict[str, Counter[str]] = defaultdict(Counter)
    for source, target in train + test:
        target_words = sorted(set(words(target)))
        targets.update(target_words)
        for word in wanted & set(words(source)):
            sources[word] += 1
            together[word].update(target_words)

    def dice(word: str, other: str) -> float:
        return 2 * together[word][other] / (sources[word] + targets[other])

    terms = {}
    for word in sorted(wanted):
        references = [set(words(target)) for source, target in test if word in words(source)]
        shared = sorted(set.intersection(*references))
        best = max(shared, key=lambda other: dice(word, other), default="")
        if word[0].isupper() and len(best) > 2 and dice(word, best) > 0.3:
            terms[word] = best
    return terms


class Trial:
    def __init__(self, programs: Path, model: str, test: Pairs, terms: dict[str, str]) -> None:
        self.programs, self.model, self.test, self.terms = programs, model, test, terms
        self.folder = Path(tempfile.mkdtemp())
        self.sources = [source for source, _ in test]
        self.plain = self.translate(self.sources)
        self.failures = 0

    def run(self, program: str, lines: list[str], *flags: str) -> str:
        text = "".join(f"{line}\n" for line in lines)
        command = [str(self.programs / program), *flags]
        return subprocess.run(
            command, input=text, capture_output=True, text=True, check=True
        ).stdout

    def translate(self, lines: list[str], *flags: str) -> list[str]:
        files = ["-model", self.model, "-src", "-", "-output", "-"]
        return self.run("onmt-translate", lines, *files, *flags).split("\n")[:-1]

    def bleu(self, lines: list[str], references: list[str] | None = None) -> str:
        path = self.folder / "references"
        path.write_text("".join(f"{line}\n" for line in references or [t for _, t in self.test]))
        return str(re.findall(r"BLEU = [\d.]+", self.run("onmt-score", lines, str(path)))[0])

    def count(self, what: str, results: list[bool]) -> None:
        print(f"  {what}: {sum(results)} of {len(results)}")
        self.failures += results.count(False)

    def first_term(self, source: str) -> str:
        return next((word for word in words(source) if word in self.terms), "")

    def glossary(self, title: str, terms: dict[str, str]) -> None:
        path = self.folder / "glossary"
        path.write_text("".join(f"{source}\t{target}\n" for source, target in terms.items()))
        outputs = self.translate(self.sources, "-glossary", str(path))
        references = [target for _, target in self.test]
        present = []
        for i, source in enumerate(self.sources):
            for word in set(words(source)) & terms.keys():
                present.append(re.search(rf"\b{re.escape(terms[word])}\b", outputs[i]) is not None)
                references[i] = swapped(references[i], self.terms[word], terms[word])
        print(
            f"{title}: {self.bleu(outputs, references)}, from {self.bleu(self.plain, references)}"
        )
        self.count("terms present", present)

    def placeholders(self) -> None:
        spans = ["{name}", "%s", "https://example.org/a?b=1", "%1$d"]
        sources, references = [], []
        for i, (source, target) in enumerate(self.test):
            word = self.first_term(source)
            span = spans[i % len(spans)]
            sources.append(swapped(source, word, span) if word else f"{source} {span}")
            references.append(
                swapped(target, self.terms[word], span) if word else f"{target} {span}"
            )
        outputs = self.translate(sources, "-protect", "placeholders", "urls")
        unprotected = self.bleu(self.translate(sources), references)
        print(f"Placeholders and addresses: {self.bleu(outputs, references)}, from {unprotected}")
        self.count(
            "once each", [o.count(spans[i % len(spans)]) == 1 for i, o in enumerate(outputs)]
        )

    def tags(self) -> None:
        marked = [self.first_term(source) for source in self.sources]
        sources = [
            f'<a href="x">{swapped(source, word, f"<b>{word}</b>") if word else source}</a><br/>'
            for source, word in zip(self.sources, marked, strict=True)
        ]
        outputs = self.translate(sources, "-protect", "tags")
        print(f"Tags: {self.bleu([re.sub('<[^>]*>', '', output) for output in outputs])}")
        whole, right = [], []
        for source, output, word in zip(sources, outputs, marked, strict=True):
            tree = ElementTree.fromstring(f"<p>{output.replace('&', '')}</p>")
            whole.append(re.findall("<[^>]*>", source) == re.findall("<[^>]*>", output))
            if word and self.terms[word] in words("".join(tree.itertext())):
                right.append(self.terms[word] in words(tree.findtext("a/b", "")))
        self.count("once each, and nested", whole)
        print(
            f"  around the reference's word, where the output has it: {sum(right)} of {len(right)}"
        )


def swapped(text: str, word: str, other: str) -> str:
    return re.sub(rf"(?<![\w-]){re.escape(word)}(?![\w-])", lambda _: other, text, count=1)


def main() -> None:
    programs, model, corpus = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
    test = read_pairs(corpus, sys.argv[4] if len(sys.argv) > 4 else "test_2016_flickr")
    terms = glossary_of(test, read_pairs(corpus, "train"))
    trial = Trial(programs, model, test, terms)
    trial.glossary(f"{len(terms)} terms from the references", terms)
    backwards = {source: target[::-1] for source, target in list(terms.items())[::3]}
    trial.glossary("A third of them, spelled backwards", backwards)
    trial.placeholders()
    trial.tags()
    sys.exit(1 if trial.failures else 0)


main()
