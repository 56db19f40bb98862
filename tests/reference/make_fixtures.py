"""Writes tests/fixtures/pytorch/: tiny models, with the loss and gradients that PyTorch finds.

Needs torch and safetensors. Run it as `python tests/reference/make_fixtures.py`.
"""

import random
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor

from pytorch_model import Model
from weights import Options, Weights

FOLDER = Path(__file__).resolve().parents[1] / "fixtures" / "pytorch"
FIRST_WORD = 4  # After <blank>, <unk>, <s> and </s>.
SOURCE_LENGTHS = [3, 1, 6, 4]
TARGET_LENGTHS = [2, 5, 4, 1]


@dataclass(frozen=True)
class Case:
    options: Options
    label_smoothing: float = 0.0
    weight_range: float = 0.5


CASES = {
    "default": Case(Options(enc_layers=2, dec_layers=2)),
    "brnn_concat": Case(Options(encoder_type="brnn", brnn_merge="concat"), label_smoothing=0.1),
    "brnn_sum_dense_dot": Case(
        Options(
            enc_layers=2, rnn_size=4, encoder_type="brnn", bridge="dense", global_attention="dot"
        )
    ),
    "nonlinear_bridge_concat_attention": Case(
        Options(
            dec_layers=2,
            tgt_word_vec_size=3,
            bridge="dense_nonlinear",
            global_attention="concat",
        ),
        label_smoothing=0.2,
    ),
    # Small weights leave attention almost flat, and its gradients too small to show an error.
    "sharp_concat_attention": Case(Options(global_attention="concat"), weight_range=1.5),
    # Neither first input is as wide as the state: the decoder's includes the fed output.
    "residual_from_third_layer": Case(
        Options(enc_layers=3, dec_layers=3, rnn_size=4, tgt_word_vec_size=4, residual=True),
        label_smoothing=0.1,
    ),
    "residual_from_second_layer": Case(
        Options(
            enc_layers=3,
            dec_layers=3,
            rnn_size=4,
            src_word_vec_size=2,
            tgt_word_vec_size=4,
            encoder_type="brnn",
            brnn_merge="concat",
            input_feed=False,
            residual=True,
        )
    ),
    "shared_and_tied_no_bridge": Case(
        Options(
            dec_layers=2,
            src_word_vec_size=6,
            tgt_word_vec_size=6,
            bridge="none",
            share_embeddings=True,
            share_decoder_embeddings=True,
        ),
        label_smoothing=0.1,
    ),
    "tied_no_attention": Case(
        Options(tgt_word_vec_size=6, attention="none", share_decoder_embeddings=True),
        label_smoothing=0.1,
    ),
    "gru_deep_residual": Case(
        Options(enc_layers=3, rnn_type="gru", encoder_type="dbrnn", residual=True, bridge="dense")
    ),
    "relu_pyramid": Case(
        Options(enc_layers=3, dec_layers=3, rnn_size=4, rnn_type="relu", encoder_type="pdbrnn")
    ),
    "tanh_summed_pyramid": Case(
        Options(
            enc_layers=2,
            dec_layers=2,
            rnn_type="tanh",
            encoder_type="pdbrnn",
            pdbrnn_reduction=3,
            pdbrnn_merge="sum",
        )
    ),
    "transformer_tied": Case(
        Options(
            encoder_type="transformer",
            decoder_type="transformer",
            enc_layers=2,
            src_word_vec_size=6,
            tgt_word_vec_size=6,
            share_embeddings=True,
            share_decoder_embeddings=True,
        ),
        label_smoothing=0.1,
        weight_range=1,
    ),
    "transformer_post_norm_learned_gelu": Case(
        Options(
            encoder_type="transformer",
            decoder_type="transformer",
            dec_layers=2,
            norm_position="post",
            position_encoding="learned",
            activation="gelu",
        ),
        weight_range=1,
    ),
    "transformer_under_lstm": Case(
        Options(encoder_type="transformer", position_encoding="none"), weight_range=1
    ),
    "pyramid_under_transformer": Case(
        Options(encoder_type="pdbrnn", enc_layers=2, decoder_type="transformer"), weight_range=1
    ),
    "lm_rotary_silu": Case(
        Options(
            model_type="lm",
            decoder_type="transformer",
            rnn_size=8,
            heads=2,
            position_encoding="rotary",
            activation="silu",
        ),
        weight_range=1,
    ),
    "lm_lstm": Case(Options(model_type="lm", dec_layers=2, tgt_word_vec_size=6, residual=True)),
    "tagger_residual": Case(
        Options(model_type="seqtagger", enc_layers=3, src_word_vec_size=6, residual=True)
    ),
    "tagger_spelling_crf": Case(
        Options(model_type="seqtagger", encoder_type="brnn", char_size=2, loglikelihood="sentence")
    ),
    "tagger_pyramid": Case(
        Options(model_type="seqtagger", encoder_type="pdbrnn", enc_layers=3, rnn_size=3)
    ),
    "tagger_transformer": Case(
        Options(model_type="seqtagger", encoder_type="transformer"), weight_range=1
    ),
}


def options_yaml(options: Options) -> str:
    return "".join(f"{name}: {str(value).lower()}\n" for name, value in asdict(options).items())


def draw_sentences(rng: random.Random, lengths: list[int], words: int) -> list[list[int]]:
    return [rng.choices(range(FIRST_WORD, words), k=length) for length in lengths]


def total_loss(
    model: Model, sources: list[list[int]], targets: list[list[int]], label_smoothing: float
) -> Tensor:
    pairs = zip(sources, targets, strict=True)
    return torch.stack([model.loss(s, t, label_smoothing) for s, t in pairs]).sum()


def integers(values: list[int]) -> Tensor:
    return torch.tensor(values, dtype=torch.int32)


def make_arrays(case: Case, seed: int) -> dict[str, Tensor]:
    source_words, target_words = (13 if case.options.share_embeddings else 11), 13
    rng = random.Random(seed)
    sources = draw_sentences(rng, SOURCE_LENGTHS, source_words)
    tags = case.options.model_type == "seqtagger"
    targets = draw_sentences(rng, SOURCE_LENGTHS if tags else TARGET_LENGTHS, target_words)

    torch.manual_seed(seed)
    model = Model(Weights(case.weight_range), case.options, source_words, target_words)
    loss = total_loss(model, sources, targets, case.label_smoothing)
    torch.autograd.backward(loss)
    arrays = {
        "vocabulary_sizes": integers([source_words, target_words]),
        "loss": loss.detach().float().reshape(1),
        "nll": total_loss(model, sources, targets, 0.0).detach().float().reshape(1),
    }
    for side, sentences in [("source", sources), ("target", targets)]:
        arrays[f"{side}.ids"] = integers([word for sentence in sentences for word in sentence])
        arrays[f"{side}.lengths"] = integers([len(sentence) for sentence in sentences])
    for name, weight in model.w.by_name.items():
        assert weight.grad is not None
        arrays[f"weight.{name}"] = weight.detach().float()
        arrays[f"gradient.{name}"] = weight.grad.float().contiguous()
    return arrays


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for seed, (name, case) in enumerate(CASES.items()):
        metadata = {
            "options": options_yaml(case.options),
            "label_smoothing": str(case.label_smoothing),
        }
        save_file(make_arrays(case, seed), FOLDER / f"{name}.safetensors", metadata)


if __name__ == "__main__":
    main()
