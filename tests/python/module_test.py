"""The module onmt_cpp, against the programs, which must be on the path."""

import json
import os
import pickle
import signal
import subprocess
import tempfile
import threading
import time
import unittest
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import onmt_cpp as onmt

SAMPLES = Path(__file__).resolve().parents[2] / "data/samples"
ENGLISH = (SAMPLES / "train.en").read_text().splitlines()[:300]
GERMAN = (SAMPLES / "train.de").read_text().splitlines()[:300]
TEXTS = [*ENGLISH[:6], "", "\ufeff" + ENGLISH[6]]
TINY: dict[str, Any] = {
    "layers": 1,
    "rnn_size": 16,
    "word_vec_size": 16,
    "optim": "adam",
    "learning_rate": 0.02,
    "max_batch_size": 16,
    "log_level": "ERROR",
}


def write(name: str, lines: list[str]) -> str:
    Path(name).write_text("".join(f"{line}\n" for line in lines))
    return name


def run(command: str, lines: list[str]) -> list[str]:
    words = [*command.split(), "-log_level", "ERROR"]
    text = "".join(f"{line}\n" for line in lines)
    return subprocess.check_output(words, input=text, text=True).splitlines()


def prepare(name: str, **options: Any) -> None:  # noqa: ANN401
    onmt.preprocess(save_data=name, valid_size=20, log_level="ERROR", **options)


def setUpModule() -> None:
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    unittest.addModuleCleanup(os.chdir, Path.cwd())
    os.chdir(folder.name)
    write("en", ENGLISH)
    write("de", GERMAN)
    prepare("data", train_src="en", train_tgt=Path("de"), subword_size=300)
    onmt.train(config="quickstart", data="data", save_model="model", end_epoch=3, **TINY)


class TranslatorTest(unittest.TestCase):
    def test_results_equal_the_programs(self) -> None:
        results = onmt.Translator("model", n_best=2, beam_size=3).translate(TEXTS)
        command = "onmt-translate -model model -src - -output - -output_format jsonl"
        lines = run(f"{command} -n_best 2 -beam_size 3", TEXTS)
        for result, line in zip(results, map(json.loads, lines), strict=True):
            self.assertEqual(result.source_words, line["source_words"])
            self.assertEqual(result.text, result.n_best[0].text)
            for own, other in zip(result.n_best, line["translations"], strict=True):
                self.assertEqual(
                    (own.text, own.words, own.alignment, own.truncated),
                    (other["text"], other["words"], other["alignment"], other["truncated"]),
                )
                self.assertAlmostEqual(own.score, other["score"], 3)
                self.assertAlmostEqual(sum(own.confidences), sum(other["confidences"]), 2)
        self.assertEqual(pickle.loads(pickle.dumps(results)), results)

    def test_the_languages_are_the_models(self) -> None:
        translator = onmt.Translator("model")
        self.assertEqual((translator.source_language, translator.target_language), ("en", "de"))

    def test_a_document_equals_the_programs(self) -> None:
        lines = ['msgid "Who has %s? Not me."', 'msgstr ""']
        (result,) = onmt.Translator("model").translate(["\n".join(lines) + "\n"], input_format="po")
        command = "onmt-translate -model model -src - -output - -input_format po"
        self.assertEqual(result.text.splitlines(), run(command, lines))

    def test_options_of_a_call_hold_for_that_call(self) -> None:
        translator = onmt.Translator(["model"], config=write("few.yml", ["n_best: 2"]))
        Path("few.yml").unlink()
        usual = translator.translate(TEXTS)
        self.assertEqual(len(usual[0].n_best), 2)
        self.assertEqual(len(translator.translate(TEXTS, n_best=3)[0].n_best), 3)
        self.assertEqual(len(translator.translate(TEXTS, n_best=None)[0].n_best), 1)
        self.assertEqual(translator.translate(TEXTS, with_words=False)[0].words, [])
        with self.assertRaisesRegex(ValueError, "n_best"):
            translator.translate(TEXTS, n_best=9, beam_size=2)
        self.assertEqual(translator.translate(iter(TEXTS)), usual)

    def test_terms_spans_and_prefixes_come_through(self) -> None:
        translator = onmt.Translator("model", glossary=write("terms", ["dog\tKatze"]))
        text = ["The dog sees {name}."]
        self.assertIn("Katze", translator.translate(text)[0].text)
        own = translator.translate(text, glossary={"dog": "Maus"}, protect=["placeholders"])[0]
        self.assertIn("Maus", own.text)
        self.assertIn("{name}", own.text)
        self.assertRegex(translator.translate(text, prefixes=["Heute"])[0].text, "^Heute")

    def test_threads_share_a_translator(self) -> None:
        translator = onmt.Translator("model")
        calls = [(text, 1 + i % 2) for i, text in enumerate(ENGLISH[:24])]

        def translate(call: tuple[str, int]) -> list[onmt.Translation]:
            return translator.translate([call[0]], beam_size=call[1])

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(translate, calls)), list(map(translate, calls)))

    def test_mistakes_raise_ordinary_exceptions(self) -> None:
        translate: Any = onmt.Translator("model").translate
        cases: list[tuple[type[Exception], str, Callable[[], object]]] = [
            (OSError, "no model 'absent'", lambda: onmt.Translator("absent")),
            (OSError, "absent", lambda: prepare("x", train_src="absent", train_tgt="de")),
            (ValueError, "onmt-translate", lambda: onmt.Tagger("model")),
            (ValueError, "Did you mean 'beam_size'", lambda: translate([], beam_sise=None)),
            (ValueError, "at least 1", lambda: translate([], beam_size=0)),
            (ValueError, "belongs to the program", lambda: translate([], output="x")),
            (ValueError, "no effect", lambda: translate([], lm_weight=0.5)),
            (ValueError, "constructor", lambda: translate([], quantize="int8")),
            (ValueError, "2 texts and 1 prefixes", lambda: translate(["a", "b"], prefixes=["c"])),
            (ValueError, r"texts\[1\] holds a NUL", lambda: translate(["a", "\0"])),
            (ValueError, "save_model is required", lambda: onmt.train(data="data")),
            (ValueError, "1 hypotheses", lambda: onmt.score(["a"], ["a", "b"])),
            (TypeError, "brackets", lambda: translate("a text")),
            (TypeError, r"texts\[0\]", lambda: translate([None])),
        ]
        for kind, message, call in cases:
            with self.subTest(message), self.assertRaisesRegex(kind, message):
                call()


class OtherJobsTest(unittest.TestCase):
    def test_tags_equal_the_programs(self) -> None:
        tags = [" ".join("UL"[word.islower()] for word in line.split()) for line in ENGLISH]
        prepare("tags", train_src="en", train_tgt=write("case", tags), check_plength=True)
        onmt.train(data="tags", save_model="tagger", model_type="seqtagger", end_epoch=2, **TINY)
        expected = run("onmt-tag -model tagger -src - -output -", TEXTS)
        found = onmt.Tagger("tagger", batch_size=3).tag(TEXTS)
        self.assertEqual(found, [line.split() for line in expected])

    def test_a_language_model_answers_as_the_program_does(self) -> None:
        prepare("mono", data_type="monotext", train="en")
        onmt.train(data="mono", save_model="lm", model_type="lm", end_epoch=1, **TINY)
        model = onmt.LanguageModel("lm", batch_size=3)
        losses = run("onmt-lm score -model lm -src - -output -", TEXTS)
        for found, loss in zip(model.score(TEXTS), losses, strict=True):
            self.assertAlmostEqual(-found.log_prob / found.tokens, float(loss), 4)
        expected = run("onmt-lm sample -model lm -src - -output - -seed 5", ["The", ""] * 2)
        self.assertEqual(model.sample(["The", ""] * 2, seed=5), expected)

    def test_scores_equal_the_programs(self) -> None:
        guesses = GERMAN[1:] + GERMAN[:1]
        for scorer in ("bleu", "chrf", "ter"):
            expected = json.loads(run(f"onmt-score de en -json -scorer {scorer}", guesses)[0])
            found = onmt.score(guesses, GERMAN, ENGLISH, scorer=scorer)
            self.assertEqual(found.score, expected["score"])
            self.assertEqual(found.signature, expected["signature"])


class InterruptTest(unittest.TestCase):
    """Left alone, these jobs would outlast the test's limit. The signal comes from a thread of
    Python's, which could not run if they held the GIL."""

    def interrupt(self, job: Callable[[], object], when: Callable[[], bool]) -> None:
        def press_control_c() -> None:
            while not when():
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        self.addCleanup(
            signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler)
        )
        with self.assertRaises(KeyboardInterrupt):
            threading.Thread(target=press_control_c, daemon=True).start()
            job()
        with self.assertRaises(KeyboardInterrupt):  # The handler is still Python's.
            signal.raise_signal(signal.SIGINT)

    def test_training_saves_and_can_go_on(self) -> None:
        options = {"data": "data", "save_model": "long", "end_epoch": 0, **TINY}
        self.interrupt(
            lambda: onmt.train(train_steps=10**9, **options), Path("long_best.safetensors").exists
        )
        summary = json.loads(Path("long_summary.json").read_text())
        self.assertEqual(summary["status"], "interrupted")
        onmt.train(train_steps=summary["updates"] + 1, auto_resume=True, **options)
        self.assertEqual(json.loads(Path("long_summary.json").read_text())["status"], "finished")

    def test_translation_ends_and_the_translator_still_works(self) -> None:
        translator = onmt.Translator("model", beam_size=200, min_length=200, max_length_ratio=200)
        before = translator.translate(TEXTS[:1])
        start = time.process_time()
        self.interrupt(
            lambda: translator.translate(ENGLISH * 300), lambda: time.process_time() > start + 0.5
        )
        self.assertEqual(translator.translate(TEXTS[:1]), before)

    def test_preprocessing_ends_and_leaves_no_files(self) -> None:
        with subprocess.Popen(["yes", "a b\tc d"], stdout=subprocess.PIPE) as endless:
            assert endless.stdout
            pipe = f"/dev/fd/{endless.stdout.fileno()}"
            start = time.process_time()
            self.interrupt(
                lambda: prepare("endless", train=pipe, format="tsv"),
                lambda: time.process_time() > start + 0.3,
            )
        self.assertEqual(list(Path().glob("*endless*")), [])
