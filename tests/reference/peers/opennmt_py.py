"""opennmt_py NAME JOB FLAGS...: trains NAME.pt with whichever OpenNMT-py is on the path.

The job `translate` then writes its greedy NAME.expected. The job `score` writes the log-probability
of each test pair there, and drops from NAME.pt what would make a fixture large.
"""

import functools
import importlib
import json
import re
import sys
from pathlib import Path

import torch

from peers.corpus import read_lines, splitter, write_lines

VERSION = int(importlib.import_module("onmt").__version__.split(".")[0])
SPLITTING = "-src_subword_model joint.spm -tgt_subword_model joint.spm"


def run(program: str, flags: str) -> None:
    sys.argv = [program, *flags.split()]
    importlib.import_module(f"onmt.bin.{program}").main()


def data_flags(name: str, flags: str) -> str:
    shares = "-share_embeddings" in flags
    if VERSION == 1:
        run(
            "preprocess",
            f"-train_src train.src.split -train_tgt train.tgt.split -save_data {name} -overwrite "
            f"{'-share_vocab' * shares}",
        )
        return f"-data {name}"
    corpus = {"path_src": "train.src", "path_tgt": "train.tgt"}
    transforms = ["sentencepiece"]
    if "-src_suffix" in flags:
        transforms += ["prefix", "suffix"]
        corpus |= {"src_prefix": "<2en>", "src_suffix": "</s>"}
    config = {"data": {"corpus": corpus}, "transforms": transforms, "save_data": name}
    Path(f"{name}.yml").write_text(json.dumps(config | {"overwrite": True}))
    vocabularies = (
        "-share_vocab -src_vocab joint.vocab"
        if shares
        else "-src_vocab src.vocab -tgt_vocab tgt.vocab"
    )
    workers = "-num_workers 0" * (VERSION == 3)
    return f"-config {name}.yml {vocabularies} {SPLITTING} -bucket_size 2048 {workers}"


def translate(name: str, flags: str, more: str) -> None:
    """Only version 3 applies its transforms when it translates."""
    inputs = f"-src test.src.split {more.replace('test.tgt', 'test.tgt.split')}"
    if VERSION == 3:
        inputs = f"-src test.src {more} {SPLITTING} -max_length_ratio 0 -transforms sentencepiece"
        inputs += " prefix suffix -src_prefix <2en> -src_suffix </s>" * ("-src_suffix" in flags)
    run("translate", f"-model {name}.pt {inputs} -output {name}.expected -beam_size 1")
    if VERSION < 3:
        model = splitter()
        lines = read_lines(f"{name}.expected")
        write_lines(f"{name}.expected", [model.decode_pieces(line.split()) for line in lines])


def shrink(path: str, is_half: bool) -> None:
    checkpoint = torch.load(path)
    checkpoint["optim"] = None
    for part in ["model", "generator"]:
        for key, weight in checkpoint[part].items():
            checkpoint[part][key] = weight.half() if is_half else weight
    torch.save(checkpoint, path)


def drop_positions(path: str) -> None:
    checkpoint = torch.load(path)
    for key, weight in checkpoint["model"].items():
        if key.endswith("pe.pe"):
            checkpoint["model"][key] = weight[:64].clone()
    torch.save(checkpoint, path)


def main() -> None:
    name, job, *words = sys.argv[1:]
    flags = " ".join(word for word in words if word != "-half")
    if VERSION == 1:  # As the PyTorch of its day did.
        torch.save = functools.partial(torch.save, _use_new_zipfile_serialization=False)
    run("train", f"{data_flags(name, flags)} -save_model {name} -seed 1 {flags}")
    next(Path().glob(f"{name}_step_*.pt")).replace(f"{name}.pt")
    if job == "translate":
        translate(name, flags, "-max_length 60 -batch_size 64")
        return
    shrink(f"{name}.pt", "-half" in words)
    Path(f"{name}.log").unlink(missing_ok=True)
    translate(name, flags, f"-tgt test.tgt -max_length 3 -verbose -log_file {name}.log")
    scores = re.findall(r"GOLD SCORE: (\S+)\n", Path(f"{name}.log").read_text())
    write_lines(f"{name}.expected", scores)
    drop_positions(f"{name}.pt")


main()
