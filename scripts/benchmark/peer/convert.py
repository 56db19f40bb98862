"""convert MODEL CHECKPOINT SUBWORDS: writes our small model as the peer's two files."""

import sys
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor

from benchmark.archive import Archive
from benchmark.models import SMALL
from benchmark.peer.options import stored_vocabularies, training_options

Weights = dict[str, Tensor]


def read_weights(path: str) -> Weights:
    """A shared or tied table appears under the name of each of its uses."""
    with safe_open(path, "pt") as file:
        weights: Weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    if (shared := weights.get("shared_embedding")) is not None:
        weights |= {"source_embedding": shared, "target_embedding": shared}
    weights.setdefault("generator.weight", weights["target_embedding"])
    return weights


def lstm(ours: Weights, name: str, peer_pattern: str) -> Weights:
    """The gates are in the same order. Of the peer's two biases, one stays zero."""
    bias = ours[f"{name}.bias"].flatten()
    return {
        peer_pattern.format("weight_ih"): ours[f"{name}.input_weight"],
        peer_pattern.format("weight_hh"): ours[f"{name}.hidden_weight"],
        peer_pattern.format("bias_ih"): bias,
        peer_pattern.format("bias_hh"): torch.zeros_like(bias),
    }


def peer_model(ours: Weights) -> Weights:
    def side_by_side(left: str, right: str) -> Tensor:
        return torch.cat([ours[left], ours[right]], dim=1)

    return {
        "encoder.embeddings.make_embedding.emb_luts.0.weight": ours["source_embedding"],
        "decoder.embeddings.make_embedding.emb_luts.0.weight": ours["target_embedding"],
        **lstm(ours, "encoder.forward.0", "encoder.rnn.{}_l0"),
        **lstm(ours, "encoder.backward.0", "encoder.rnn.{}_l0_reverse"),
        **lstm(ours, "decoder.0", "decoder.rnn.layers.0.{}"),
        "decoder.rnn.layers.0.weight_ih": side_by_side(
            "decoder.0.input_weight", "decoder.feed_weight"
        ),
        "decoder.attn.linear_in.weight": ours["attention.query_weight"],
        "decoder.attn.linear_out.weight": side_by_side(
            "attention.summary_weight", "attention.state_weight"
        ),
    }


def main() -> None:
    model_path, checkpoint_path, subwords_path = sys.argv[1:]
    ours = read_weights(model_path)
    if "decoder.1.bias" in ours or ours["generator.weight"].shape[1] != SMALL.size:
        sys.exit(f"{model_path} is not the small model: onmt-train {SMALL.our_flags}")

    archive = Archive(Path(model_path))
    target_words = archive.vocabulary("target")
    checkpoint = {
        "model": peer_model(ours),
        "generator": {"weight": ours["generator.weight"], "bias": ours["generator.bias"].flatten()},
        "vocab": stored_vocabularies(archive.vocabulary("source"), target_words),
        "opt": training_options(SMALL.peer_flags.split()),
    }
    torch.save(checkpoint, checkpoint_path)
    Path(subwords_path).write_bytes(archive.raw("source.sentencepiece"))
    print(f"{len(target_words)} target words")


main()
