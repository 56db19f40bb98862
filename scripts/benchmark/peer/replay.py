"""Times a trainer on the batches of a JSON job. OpenNMT-py and Eole share this much."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmark.prepared_data import Pair

BOS, EOS = 2, 3
CPU = -1  # The peers' device id.

Examples = list[tuple[dict[str, Any], int]]


def read_job() -> dict[str, Any]:
    job: dict[str, Any] = json.loads(Path(sys.argv[1]).read_text())
    return job


def _examples(pairs: list[Pair]) -> Examples:
    """A batch as the peers' iterators hold it: numbered, and the longest first."""
    ordered = sorted(pairs, key=lambda pair: (len(pair[0]), len(pair[1])), reverse=True)
    origin = {"cid": "train", "cid_line_number": 0, "sco": 1.0}
    return [
        ({"src": {"src_ids": source}, "tgt": {"tgt_ids": [BOS, *target, EOS]}, **origin}, index)
        for index, (source, target) in enumerate(ordered)
    ]


def replay(job: dict[str, Any], train: Callable[..., Any], tensorify: Callable[..., Any]) -> None:
    """Trains on the batches twice, and times the second pass. By then the heap has grown, and
    oneDNN and torch.compile have made their code for each shape."""
    pairs = job["pairs"]
    for _ in range(2):
        batches = [
            (tensorify(_examples([pairs[str(n)] for n in lines])), 0) for lines in job["batches"]
        ]
        start = time.perf_counter()
        train(batches, train_steps=0)
    print(f"Seconds: [{time.perf_counter() - start:.6f}]")
