"""The reference models, with the flags that build each one in onmt and in its peers."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class ReferenceModel:
    name: str
    split: Callable[[str], str]  # Applied to each line of the corpus.
    preprocess_flags: str
    our_flags: str
    peer_flags: str  # OpenNMT-py's.
    eole_config: dict[str, Any]
    size: int  # The width of hidden states and of embeddings.
    layers: int  # The number of encoder layers.
    directions: int = 1
    padded_to: tuple[int, int] | None = None  # Unused words fill the vocabularies to these sizes.


_SAME_BATCHES_AND_DROPOUT = "-dropout_input -max_batch_size 64 -max_tokens 0"


def eole_lstm(size: int, layers: int, encoder: str, attention: str) -> dict[str, Any]:
    return {
        "architecture": "custom",  # "rnn" would make any encoder one-way.
        "hidden_size": size,
        "layers": layers,
        "embeddings": {"word_vec_size": size, "position_encoding_type": None},
        "encoder": {"encoder_type": encoder},
        "decoder": {"decoder_type": "rnn", "global_attention": attention},
    }


SMALL = ReferenceModel(
    name="small",
    split=lambda line: line,
    preprocess_flags="-subword bpe -subword_size 8000 -share_vocab -seq_length 100",
    our_flags="-encoder_type brnn -brnn_merge concat -layers 1 -rnn_size 256 -word_vec_size 256"
    " -dropout 0.3 -label_smoothing 0.1 -optim adam -learning_rate 0.002"
    f" {_SAME_BATCHES_AND_DROPOUT}",
    peer_flags="-encoder_type brnn -layers 1 -hidden_size 256 -word_vec_size 256"
    " -dropout 0.3 -label_smoothing 0.1 -optim adam -learning_rate 0.002",
    eole_config={
        "share_vocab": True,
        "model": eole_lstm(256, 1, "brnn", "general"),
        "training": {"label_smoothing": 0.1, "optim": "adam", "learning_rate": 0.002},
    },
    size=256,
    layers=1,
    directions=2,
)

# OpenNMT's defaults: two layers of 500, dropout 0.3, SGD at rate 1.
DEFAULT = ReferenceModel(
    name="default",
    split=lambda line: " ".join(re.findall(r"\w+|[^\w\s]", line)),
    preprocess_flags="-subword none -seq_length 50",
    our_flags=_SAME_BATCHES_AND_DROPOUT,
    peer_flags="",
    eole_config={"model": eole_lstm(500, 2, "rnn", "general"), "training": {}},
    size=500,
    layers=2,
)

LARGE = replace(DEFAULT, name="large", padded_to=(300_000, 120_000))


def _transformer(
    name: str, layers: tuple[int, int], size: int, heads: int, feed_forward: int, is_rotary: bool
) -> ReferenceModel:
    """A pre-norm Transformer with tied embeddings, and with dropout wherever the peer has it."""
    shared = (
        f"-encoder_type transformer -decoder_type transformer -enc_layers {layers[0]}"
        f" -dec_layers {layers[1]} -hidden_size {size} -word_vec_size {size} -heads {heads}"
        f" -transformer_ff {feed_forward} -share_embeddings -share_decoder_embeddings"
        " -param_init_glorot -dropout 0.2 -attention_dropout 0.1 -label_smoothing 0.1"
        " -optim adam -learning_rate 0.0001"
    )
    our_positions = "-position_encoding rotary" if is_rotary else ""
    peer_positions = "-max_relative_positions -1" if is_rotary else "-position_encoding"
    return ReferenceModel(
        name=name,
        split=SMALL.split,
        preprocess_flags=SMALL.preprocess_flags,
        our_flags=f"{shared} {our_positions} -activation_dropout 0.2 -dropout_input"
        " -max_batch_size 128 -max_tokens 1500",
        peer_flags=f"{shared} {peer_positions} -share_vocab -add_qkvbias -add_ffnbias",
        eole_config={
            "share_vocab": True,
            "model": {
                "architecture": "transformer",
                "hidden_size": size,
                "heads": heads,
                "transformer_ff": feed_forward,
                "encoder": {"layers": layers[0]},
                "decoder": {"layers": layers[1]},
                "embeddings": {
                    "word_vec_size": size,
                    "position_encoding_type": "Rotary" if is_rotary else "SinusoidalInterleaved",
                },
                "share_embeddings": True,
                "share_decoder_embeddings": True,
                "add_qkvbias": True,
                "add_ffnbias": True,
                "add_final_linear_bias": True,
            },
            "training": {
                "param_init_method": "xavier_uniform",
                "dropout": [0.2],
                "attention_dropout": [0.1],
                "label_smoothing": 0.1,
                "optim": "adam",
                "learning_rate": 0.0001,
            },
        },
        size=size,
        layers=layers[0],
    )


# The model of config/multi30k-transformer.yml, and the base size.
TRANSFORMER = _transformer("transformer", (4, 2), 192, 4, 384, is_rotary=True)
TRANSFORMER_BASE = _transformer("transformer-base", (6, 6), 512, 8, 2048, is_rotary=False)
