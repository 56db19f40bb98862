"""Measures the card's best rates, for copies and for large matrix products."""

import torch

from gpu.peer.job import Job

ROUNDS = 10


def main() -> None:
    job = Job()
    size = job["size"]
    source = torch.randn(size, size, device=job.device)
    target = torch.empty_like(source)
    seconds = min(job.seconds_of(target.copy_, source) for _ in range(ROUNDS))
    print(f"Ceiling: a copy moves {2 * source.nbytes / seconds / 1e9:.0f} GB/s")
    for name, matrix in {"tf32": source, "bf16": source.bfloat16()}.items():
        seconds = min(job.seconds_of(torch.mm, matrix, matrix) for _ in range(ROUNDS))
        print(f"Ceiling: a product in {name} does {2 * size**3 / seconds / 1e12:.1f} TFLOP/s")


main()
