"""tagger PREFIX WARM_UP STEPS PRECISION: config/dense-tagger.yml in plain PyTorch."""

import sys
import time

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

LAYERS, SIZE, CLASSES, BATCH = 7, 24, 133, 24


def main() -> None:
    prefix, warm_up, steps = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    frames = torch.from_numpy(np.load(f"{prefix}.npy")).split(BATCH)
    tags = torch.from_numpy(np.loadtxt(f"{prefix}.tags", dtype=np.int64)).split(BATCH)
    batches = [
        (x.transpose(0, 1).contiguous(), y.T.flatten()) for x, y in zip(frames, tags, strict=True)
    ]
    torch.set_flush_denormal(True)
    layers = nn.ModuleList(nn.LSTM(SIZE, SIZE) for _ in range(LAYERS))
    output = nn.Linear(SIZE, CLASSES)
    parameters = [*layers.parameters(), *output.parameters()]
    optimizer = torch.optim.RMSprop(parameters, lr=0.001, alpha=0.9)

    def update(step: int) -> int:
        x, gold = batches[step % len(batches)]
        with torch.autocast("cpu", torch.bfloat16, enabled=sys.argv[4] == "bf16"):
            for layer in layers:
                x = x + layer(x)[0]
            loss = F.cross_entropy(output(x.flatten(0, 1)), gold, reduction="sum") / BATCH
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 5)
        optimizer.step()
        return len(gold)

    for step in range(warm_up):
        update(step)
    start = time.perf_counter()
    timed_frames = sum(update(warm_up + step) for step in range(steps))
    print(f"Timed steps took {time.perf_counter() - start:.6f} s")
    print(f"Timed steps had {timed_frames} frames")


main()
