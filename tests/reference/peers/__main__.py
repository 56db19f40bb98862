"""Checks `onmt-model import` and `export` against the peers.

compare WORK MULTI30K [CASE...]   trains small models, and compares 1,000 greedy translations
fixtures WORK [CASE...]           rewrites tests/fixtures/import from the sample corpus
exports WORK                      loads exports in transformers, CTranslate2 and Argos Translate

A peer's model that WORK holds already is kept. Versions 1 and 2 are installed there with pip.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from peers.corpus import LANGUAGES, prepare, read_lines

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = Path(os.environ.get("ONMT_BUILD", ROOT / "build")).resolve() / "bin"
OLD_PACKAGES = {
    "v1": "OpenNMT-py==1.2.0 torchtext==0.4.0",
    "v2": "OpenNMT-py==2.3.0 torchtext==0.5.0",
}
REQUIRED_SHARE = 0.995

TRANSFORMER = "-encoder_type transformer -decoder_type transformer -heads 2"
TIED = "-share_embeddings -share_decoder_embeddings"
SMALL = "-word_vec_size 64 -optim adam -learning_rate 0.004 -batch_size 32 -dropout 0"
SMALL_TRANSFORMER = (
    f"{SMALL} {TRANSFORMER} -position_encoding -transformer_ff 128 -param_init 0 -param_init_glorot"
)
COMPARED = {
    "v3-lstm": f"{SMALL} -hidden_size 64 -encoder_type brnn -layers 1 -train_steps 1000",
    "v3-transformer": f"{SMALL_TRANSFORMER} -hidden_size 64 -train_steps 800",
    "marian": "64 2 1000 700",
    "v2-transformer": f"{SMALL_TRANSFORMER} -rnn_size 64 -train_steps 400",
    "v1-lstm": f"{SMALL} -rnn_size 64 -layers 1 -train_steps 800",
}

# Large random weights make the scores depend on every one of them.
TINY = "-word_vec_size 8 -train_steps 1 -param_init 0.7 -transformer_ff 6"
TINY_TRANSFORMER = f"{TINY} {TRANSFORMER} -layers 1"
FIXTURES = {
    "v3-lstm": f"{TINY} -hidden_size 4 -encoder_type brnn",
    "v3-gru": f"{TINY} -hidden_size 4 -rnn_type GRU -global_attention mlp -input_feed 0 -half",
    "v3-transformer": f"{TINY_TRANSFORMER} -hidden_size 8 {TIED} -position_encoding -add_qkvbias "
    "-add_ffnbias -pos_ffn_activation_fn gelu -src_suffix </s> -decoder_start_token </s>",
    "v3-rotary": f"{TINY_TRANSFORMER} -hidden_size 8 {TIED} -norm_eps 0.1 "
    "-max_relative_positions -1",
    "v2-transformer": f"{TINY_TRANSFORMER} -rnn_size 8 -position_encoding",
    "v1-lstm": f"{TINY} -rnn_size 8 -layers 1 -global_attention dot {TIED}",
    "marian": "8 2 64 20",
}
FAMILIES = ["t5", "flan-t5", "mt5", "madlad", "bart", "mbart50", "m2m100", "nllb"]
FIXTURES |= dict.fromkeys(FAMILIES, "")


def run_peer(name: str, job: str, flags: str) -> str:
    """Returns the model's path."""
    version = name.split("-")[0]
    if not Path(f"{name}.expected").exists():
        if version in OLD_PACKAGES and not Path(version).exists():
            pip = f"-m pip install --quiet --no-deps --target {version} {OLD_PACKAGES[version]}"
            subprocess.run([sys.executable, *pip.split()], check=True)
        module = "peers." + (
            "families" if name in FAMILIES else name if name == "marian" else "opennmt_py"
        )
        environment = os.environ | {
            "PYTHONPATH": f"{ROOT}/tests/reference:{version}",
            "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
            "OMP_NUM_THREADS": "1",
        }
        with Path(f"{name}.err").open("w") as log:
            command = [sys.executable, "-m", module, name, job, *flags.split()]
            subprocess.run(command, env=environment, stderr=log, check=True)
    return name if Path(name).is_dir() else f"{name}.pt"


def agrees(name: str) -> bool:
    model = run_peer(name, "translate", COMPARED[name])
    pieces = " -src_subword_model joint.spm -tgt_subword_model joint.spm" * name.startswith("v1")
    source = "marian.src" if name == "marian" else "test.src"
    for program, flags in {
        "onmt-model": f"import -model {model} -output_model {name}.safetensors -force{pieces}",
        "onmt-translate": f"-model {name}.safetensors -src {source} -output {name}.found "
        "-beam_size 1 -max_sent_length 60 -max_length_ratio 0 -precision fp32",
    }.items():
        subprocess.run([PROGRAMS / program, *flags.split(), "-log_level", "error"], check=True)
    expected, found = read_lines(f"{name}.expected"), read_lines(f"{name}.found")
    same = sum(a.split() == b.split() for a, b in zip(expected, found, strict=True))
    print(f"{name}: {same} of {len(found)} lines are the peer's; {len(set(found))} are distinct")
    return same >= REQUIRED_SHARE * len(found)


def compare(data: Path, names: list[str]) -> bool:
    if not Path("joint.vocab").exists():
        train, test = (
            {side: read_lines(data / f"{part}.{code}.gz") for side, code in LANGUAGES.items()}
            for part in ["train", "test_2016_flickr"]
        )
        prepare(train, test, 2000)
    results = [agrees(name) for name in names or COMPARED]
    return all(results)


def write_fixtures(names: list[str]) -> None:
    train, test = (
        {s: read_lines(ROOT / f"data/samples/{part}.{c}")[:count] for s, c in LANGUAGES.items()}
        for part, count in {"train": 200, "test": 3}.items()
    )
    test["src"][2] += " ßç§"  # Characters that no model has seen.
    prepare(train, test, 80)
    kept = ["joint.spm", "test.src", "test.tgt"]
    for name in names or FIXTURES:
        kept += [run_peer(name, "score", FIXTURES[name]), f"{name}.expected"]
        kept += ["marian.src"] * (name == "marian")
    folder = ROOT / "tests/fixtures/import"
    folder.mkdir(exist_ok=True)
    for name in kept:
        if Path(name).is_dir():
            shutil.copytree(name, folder / name, dirs_exist_ok=True)
        else:
            shutil.copy(name, folder)


def main() -> None:
    if len(sys.argv) < {"compare": 4, "fixtures": 3, "exports": 3}.get(
        "".join(sys.argv[1:2]), sys.maxsize
    ):
        sys.exit(__doc__)
    job, work, *rest = sys.argv[1:]
    data = Path(*rest[:1]).resolve()
    Path(work).mkdir(parents=True, exist_ok=True)
    os.chdir(work)
    if job == "fixtures":
        write_fixtures(rest)
    elif job == "exports":
        from peers.exports import check_exports  # Only this job needs the peers in this process.

        sys.exit(not check_exports([*FAMILIES, "marian"]))
    elif not compare(data, rest[1:]):
        sys.exit(1)


main()
