"""to_ctranslate2 MODEL FOLDER HEADS: writes our Transformer for CTranslate2, in fp32 and int8."""

import sys
from pathlib import Path

from ctranslate2.specs import LayerSpec, TransformerSpec

from benchmark.archive import Archive
from benchmark.peer.transformer_weights import TransformerWeights


def fill_layer(layer: LayerSpec, weights: TransformerWeights, name: str) -> None:
    def linear(spec: LayerSpec, part: str) -> None:
        spec.weight, spec.bias = weights.linear(f"{name}.{part}")

    def norm(spec: LayerSpec, part: str) -> None:
        spec.layer_norm.gamma, spec.layer_norm.beta = weights.norm(f"{name}.{part}")

    norm(layer.self_attention, "self")
    linear(layer.self_attention.linear[0], "self.input")
    linear(layer.self_attention.linear[1], "self.output")
    norm(layer.ffn, "feed_forward")
    linear(layer.ffn.linear_0, "feed_forward.input")
    linear(layer.ffn.linear_1, "feed_forward.output")
    if name.startswith("decoder"):
        norm(layer.attention, "source")
        for spec, part in zip(layer.attention.linear, ["input", "memory", "output"], strict=True):
            linear(spec, f"source.{part}")


def specification(weights: TransformerWeights, archive: Archive, heads: int) -> TransformerSpec:
    spec = TransformerSpec.from_config(
        (weights.layers("encoder"), weights.layers("decoder")), heads
    )
    for side, stack in [("encoder", spec.encoder), ("decoder", spec.decoder)]:
        stack.position_encodings.encodings = weights.positions()
        stack.layer_norm.gamma, stack.layer_norm.beta = weights.norm(side)
        for number, layer in enumerate(stack.layer):
            fill_layer(layer, weights, f"{side}.{number}")
    for table in [spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection]:
        table.weight = weights.embedding
    spec.decoder.projection.bias = weights.output_bias
    spec.config.layer_norm_epsilon = 1e-6
    spec.register_source_vocabulary(archive.vocabulary("source"))
    spec.register_target_vocabulary(archive.vocabulary("target"))
    return spec


def main() -> None:
    model, folder, heads = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
    archive = Archive(model)
    for precision in ["float32", "int8"]:
        spec = specification(TransformerWeights(model), archive, heads)
        spec.validate()
        spec.optimize(quantization=precision)
        (folder / precision).mkdir(parents=True, exist_ok=True)
        spec.save(str(folder / precision))
    (folder / "subwords.model").write_bytes(archive.raw("source.sentencepiece"))


main()
