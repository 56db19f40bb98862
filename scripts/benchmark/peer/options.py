"""Options and vocabularies in the form that the peer's own code takes."""

from argparse import Namespace
from typing import Any

from onmt.constants import ModelTask
from onmt.opts import train_opts
from onmt.utils.parse import ArgumentParser


def training_options(flags: list[str]) -> Namespace:
    """Parses flags as onmt_train does, with no corpus: the caller supplies batches and words."""
    parser = ArgumentParser()
    train_opts(parser)
    options: Namespace = parser.parse_args([*flags, "-seed", "1", "-data", "", "-src_vocab", ""])
    ArgumentParser.validate_train_opts(options)
    ArgumentParser.update_model_opts(options)
    ArgumentParser.validate_model_opts(options)
    options.data = {}
    options.data_task = ModelTask.SEQ2SEQ
    return options


def stored_vocabularies(source: list[str], target: list[str]) -> dict[str, Any]:
    """The peer's special tokens have the same names as ours, so our ids need no mapping."""
    return {"src": source, "tgt": target, "data_task": ModelTask.SEQ2SEQ}
