"""Describes a reference model to the trainer in gpu/peer/, which is plain PyTorch."""

from benchmark.models import ReferenceModel
from benchmark.prepared_data import PreparedData


def describe_model(data: PreparedData) -> dict[str, int]:
    """The arguments of gpu.peer.models.build."""
    model = data.model
    if shape := _values_in(model, ["enc_layers", "heads", "transformer_ff"]):
        return {"words": len(data.vocabulary("target")), "size": model.size} | {
            k: int(v) for k, v in shape.items()
        }
    return {
        "source_words": len(data.vocabulary("source")),
        "target_words": len(data.vocabulary("target")),
        "size": model.size,
        "layers": model.layers,
        "directions": model.directions,
    }


def _values_in(model: ReferenceModel, names: list[str]) -> dict[str, str]:
    words = model.our_flags.split()
    return {name: words[words.index(f"-{name}") + 1] for name in names if f"-{name}" in words}


def describe_recipe(model: ReferenceModel) -> dict[str, str]:
    """The training options for PyTorch: the model's flags, or else onmt-train's defaults."""
    defaults = {"dropout": "0.3", "label_smoothing": "0", "optim": "sgd", "learning_rate": "1"}
    return defaults | _values_in(model, list(defaults))
