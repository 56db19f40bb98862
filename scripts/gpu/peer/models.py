"""The two kinds of model have the same methods."""

from gpu.peer.recurrent import Recurrent
from gpu.peer.transformer import Transformer

Model = Recurrent | Transformer


def build(shape: dict[str, int], dropout: float = 0) -> Model:
    return (Transformer if "heads" in shape else Recurrent)(**shape, dropout=dropout)
