"""Writes tests/fixtures/pytorch/: tiny models, with the loss and gradients that PyTorch finds.

Needs torch and safetensors. Run it as `python tests/reference/make_fixtures.py`.
"""

import random
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor

from pytorch_model import Model, Options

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
}


def options_yaml(options: Options) -> str:
    """Uses the short forms where they apply, and leaves out options that would have no effect."""
    values = asdict(options) | {"dropout": 0}
    for both, source, target in [
        ("layers", "enc_layers", "dec_layers"),
        ("word_vec_size", "src_word_vec_size", "tgt_word_vec_size"),
    ]:
        if values[source] == values[target]:
            values[both] = values.pop(source)
            del values[target]
    if options.encoder_type == "rnn":
        del values["brnn_merge"]
    if options.attention == "none":
        del values["global_attention"]
    return "".join(f"{name}: {str(value).lower()}\n" for name, value in values.items())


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
    targets = draw_sentences(rng, TARGET_LENGTHS, target_words)

    model = Model(case.options, source_words, target_words)
    torch.manual_seed(seed)
    for slot in model.slots.values():  # Drawn as float32, so that saving them rounds nothing.
        slot.weight().copy_((2 * torch.rand(slot.weight().shape) - 1) * case.weight_range)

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
    for name, slot in model.slots.items():
        arrays[f"weight.{name}"] = slot.weight().float().contiguous()
        arrays[f"gradient.{name}"] = slot.gradient().float().contiguous()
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
