"""What both kinds of model take: padded sentences, and weights from our model files."""

import torch
from torch import Tensor

from benchmark.archive import Archive

PAD, BOS, EOS = 0, 2, 3


def padded(sentences: list[list[int]], device: torch.device) -> Tensor:
    """[time, batch]"""
    longest = max(map(len, sentences))
    rows = torch.tensor([s + [PAD] * (longest - len(s)) for s in sentences])
    return rows.T.contiguous().to(device)


class Source:
    """Sentences, longest first. The lengths stay on the host, where packing reads them."""

    def __init__(self, sentences: list[list[int]], device: torch.device) -> None:
        self.words = padded(sentences, device)
        self.lengths = torch.tensor([len(s) for s in sentences])


def fill(archive: Archive, parameter: Tensor, *names: str) -> None:
    """Fills `parameter` with the named onmt matrices, joined side by side."""
    parts = [torch.frombuffer(bytearray(archive.raw(n)), dtype=torch.float) for n in names]
    joined = torch.cat([part.view(len(parameter), -1) for part in parts], dim=1)
    parameter.detach().copy_(joined.view_as(parameter))
