"""Options and vocabularies in the form that the peer's own code takes."""

from argparse import Namespace
from typing import Any

from onmt.constants import ModelTask
from onmt.opts import train_opts
from onmt.utils.parse import ArgumentParser


def training_options(flags: list[str]) -> Namespace:
    """As onmt_train parses them, but with no corpus: the caller brings batches and vocabularies."""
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
    """The peer finds special tokens by their spelling, which is ours, so our ids can stay."""
    return {"src": source, "tgt": target, "data_task": ModelTask.SEQ2SEQ}
