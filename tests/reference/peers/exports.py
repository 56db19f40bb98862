"""Loads each export of several small models in the real tool, and compares greedy translations.

The models are the fixtures, and Transformers that onmt trains on the sample corpus.
"""

import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import ctranslate2
import sentencepiece
import transformers
from transformers import PreTrainedTokenizerBase as Tokenizer

from peers.corpus import read_lines, write_lines
from peers.families import PROMPTS, TAGS

ROOT = Path(__file__).resolve().parents[3]
LINES = 100
MAX_TOKENS = 40
REQUIRED_SHARE = 0.99
TRAINING = (
    "-encoder_type transformer -decoder_type transformer -layers 1 -rnn_size 32 -word_vec_size 32 "
    "-heads 2 -transformer_ff 64 -optim adam -learning_rate 0.005 -max_batch_size 32 "
    "-train_steps 400"
)
OWN_MODELS = {
    "pre-norm": (
        "-share_embeddings -share_decoder_embeddings",
        ["ctranslate2", "transformers", "argos"],
    ),
    "post-norm": ("-norm_position post", ["ctranslate2", "transformers", "argos"]),
    "rotary": ("-position_encoding rotary", ["ctranslate2", "argos"]),
}


def onmt(command: str) -> None:
    programs = Path(os.environ.get("ONMT_BUILD", ROOT / "build")).resolve() / "bin"
    program, *flags = command.split()
    subprocess.run([programs / program, *flags, "-log_level", "error"], check=True)


def tokenizer_of(folder: str, name: str) -> Tokenizer:
    languages = {"src_lang": TAGS[name][0]} if name in TAGS else {}
    return transformers.AutoTokenizer.from_pretrained(folder, **languages)


def forced_tokens(name: str) -> list[str]:
    if name == "m2m100":
        return ["__de__"]
    return [TAGS[name][1]] if name in TAGS else ["<s>"] * (name == "bart")


def decoded(tokenizer: Tokenizer, ids: list[int]) -> str:
    return str(tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False))


def in_transformers(name: str, lines: list[str]) -> list[str]:
    folder, forced = f"{name}-transformers", forced_tokens(name)
    tokenizer = tokenizer_of(folder, name)
    batch = tokenizer([PROMPTS.get(name, "") + s for s in lines], padding=True, return_tensors="pt")
    outputs = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).generate(
        **batch,
        num_beams=1,
        forced_bos_token_id=tokenizer.convert_tokens_to_ids(forced[0]) if forced else None,
        forced_eos_token_id=None,
        max_length=1 + len(forced) + MAX_TOKENS,
        min_length=2 + len(forced),
        no_repeat_ngram_size=0,
    )
    return [decoded(tokenizer, ids[1 + len(forced) :]) for ids in outputs]


def in_ctranslate2(name: str, lines: list[str]) -> list[str]:
    folder, forced = f"{name}-ctranslate2", forced_tokens(name)

    def translate(sources: list[list[str]]) -> list[list[str]]:
        results = ctranslate2.Translator(folder).translate_batch(
            sources,
            target_prefix=[forced] * len(sources) if forced else None,
            beam_size=1,
            min_decoding_length=1 + len(forced),
            max_decoding_length=MAX_TOKENS + len(forced),
        )
        return [result.hypotheses[0][len(forced) :] for result in results]

    if name in OWN_MODELS:
        source, target = (
            sentencepiece.SentencePieceProcessor(f"{folder}/{s}.spm") for s in ["source", "target"]
        )
        return [target.decode(t) for t in translate(source.encode(lines, out_type=str))]
    tokenizer = tokenizer_of(f"{name}-transformers", name)
    ids = tokenizer([PROMPTS.get(name, "") + line for line in lines])["input_ids"]
    outputs = translate([tokenizer.convert_ids_to_tokens(row) for row in ids])
    return [decoded(tokenizer, tokenizer.convert_tokens_to_ids(tokens)) for tokens in outputs]


def in_argos(name: str, lines: list[str]) -> list[str]:
    """Argos's own search has a beam, so its model and tokenizer are run greedily here."""
    import argostranslate.package  # It reads its variables when it is imported.

    for package in argostranslate.package.get_installed_packages():
        argostranslate.package.uninstall(package)
    argostranslate.package.install_from_path(Path(f"{name}-argos"))
    (package,) = argostranslate.package.get_installed_packages()
    results = ctranslate2.Translator(str(package.package_path / "model")).translate_batch(
        [package.tokenizer.encode(line) for line in lines],
        beam_size=1,
        max_decoding_length=MAX_TOKENS,
    )
    return [package.tokenizer.decode(result.hypotheses[0]) for result in results]


TOOLS: dict[str, Callable[[str, list[str]], list[str]]] = {
    "transformers": in_transformers,
    "ctranslate2": in_ctranslate2,
    "argos": in_argos,
}


def agrees(name: str, model: str | Path, formats: list[str]) -> bool:
    lines = read_lines(ROOT / "data/samples/test.en")[:LINES]
    write_lines("source", lines)
    languages = "-src_lang en -tgt_lang de" * (name not in ["bart", "marian"])
    onmt(
        f"onmt-translate -model {model} -src source -output ours {languages} -beam_size 1 "
        f"-max_sent_length {MAX_TOKENS} -max_length_ratio 0 -min_length 1 -block_ngram_repeat 0"
    )
    for form in formats:
        onmt(f"onmt-model export {model} -format {form} -output_model {name}-{form} -force")
    shares = []
    for form in formats:
        pairs = zip(read_lines("ours"), TOOLS[form](name, lines), strict=True)
        same = sum(ours.split() == theirs.split() for ours, theirs in pairs)
        print(f"{name} in {form}: {same} of {len(lines)} lines are ours", flush=True)
        shares.append(same / len(lines))
    return min(shares) >= REQUIRED_SHARE


def check_exports(families: list[str]) -> bool:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    os.environ["ARGOS_PACKAGES_DIR"] = tempfile.mkdtemp(dir=".")
    fixtures, samples = ROOT / "tests/fixtures/import", ROOT / "data/samples"
    results = [agrees(name, fixtures / name, ["transformers", "ctranslate2"]) for name in families]
    corpus = f"-train_src {samples}/train.en -train_tgt {samples}/train.de"
    onmt(f"onmt-preprocess {corpus} -save_data d -overwrite")
    for name, (flags, formats) in OWN_MODELS.items():
        onmt(f"onmt-train -data d -save_model {name} -overwrite {TRAINING} {flags}")
        results.append(agrees(name, name, formats))
    return all(results)
