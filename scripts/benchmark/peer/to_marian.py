"""to_marian FOLDER OUTPUT: writes a Hugging Face MarianMT model for Marian's own decoder.

Marian's decoder starts from a zero embedding, and its sinusoids have slightly different
frequencies. OUTPUT/folder is the model with those two changes, so that both sides compute the same.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

Arrays = dict[str, Any]


def layer_arrays(stored: Arrays, stack: str, number: int) -> Arrays:
    source, name = f"model.{stack}.layers.{number}", f"{stack}_l{number + 1}"
    linears = {"fc1": "ffn_{}1", "fc2": "ffn_{}2"}
    norms = {"final_layer_norm": "ffn_ffn"}
    for theirs, own in [("self_attn", "self"), ("encoder_attn", "context")]:
        if f"{source}.{theirs}.q_proj.weight" in stored:
            norms[f"{theirs}_layer_norm"] = f"{own}_Wo"
            linears |= {f"{theirs}.{p}_proj": f"{own}_{{}}{p[0]}" for p in ["q", "k", "v", "out"]}

    arrays = {}
    for theirs, own in linears.items():
        arrays[f"{name}_{own.format('W')}"] = stored[f"{source}.{theirs}.weight"].T.copy()
        arrays[f"{name}_{own.format('b')}"] = stored[f"{source}.{theirs}.bias"][None]
    for theirs, own in norms.items():
        arrays[f"{name}_{own}_ln_scale"] = stored[f"{source}.{theirs}.weight"][None]
        arrays[f"{name}_{own}_ln_bias"] = stored[f"{source}.{theirs}.bias"][None]
    return arrays


def save_as_marian_runs_it(stored: Arrays, config: dict[str, Any], path: Path) -> None:
    half_size = config["d_model"] // 2
    frequencies = 10000.0 ** (-np.arange(half_size) / (half_size - 1))
    angles = np.arange(config["max_position_embeddings"])[:, None] * frequencies
    positions = np.concatenate([np.sin(angles), np.cos(angles)], axis=1).astype(np.float32)
    for stack in ["encoder", "decoder"]:
        stored[f"model.{stack}.embed_positions.weight"] = positions
    stored["model.shared.weight"][config["pad_token_id"]] = 0
    save_file(stored, path)


def main() -> None:
    folder, output = Path(sys.argv[1]), Path(sys.argv[2])
    config = json.loads((folder / "config.json").read_text())
    stored = load_file(folder / "model.safetensors")
    words = config["pad_token_id"]  # Padding is the last token, and Marian does not have it.
    settings = {
        "type": "transformer",
        "dim-vocabs": [words, words],
        "dim-emb": config["d_model"],
        "enc-depth": config["encoder_layers"],
        "dec-depth": config["decoder_layers"],
        "tied-embeddings-all": True,
        "transformer-heads": config["encoder_attention_heads"],
        "transformer-dim-ffn": config["encoder_ffn_dim"],
        "transformer-ffn-activation": config["activation_function"],
    }
    arrays: Arrays = {
        "Wemb": stored["model.shared.weight"][:words],
        "decoder_ff_logit_out_b": stored["final_logits_bias"][:, :words],
        "special:model.yml": np.frombuffer(json.dumps(settings).encode() + b"\0", np.int8),
    }
    for stack in ["encoder", "decoder"]:
        for number in range(config[f"{stack}_layers"]):
            arrays |= layer_arrays(stored, stack, number)

    shutil.copytree(folder, output / "folder", dirs_exist_ok=True)
    save_as_marian_runs_it(stored, config, output / "folder" / "model.safetensors")
    np.savez(output / "model.npz", **arrays)
    ids = json.loads((folder / "vocab.json").read_text(encoding="utf-8"))
    del ids["<pad>"]
    (output / "vocabulary.yml").write_text(json.dumps(ids, ensure_ascii=False), encoding="utf-8")


main()
