"""dense_job PREFIX SEQUENCES: made-up data for config/dense-tagger.yml, as PREFIX.npy and .tags.

A sequence consists of runs of 20 to 200 frames, and each run has one class. A frame is its class's
pattern of signs plus noise, so a tagger needs several frames to be sure of the class.
"""

import sys
from pathlib import Path

import numpy as np

STEPS, SIZE, CLASSES = 5000, 24, 133
NOISE = 1.0


def main() -> None:
    prefix, sequences = sys.argv[1], int(sys.argv[2])
    patterns = np.random.default_rng(0).choice([-1.0, 1.0], (CLASSES, SIZE))
    random = np.random.default_rng(sequences)
    stretches = STEPS // 20
    tags = np.stack(
        [
            random.integers(0, CLASSES, stretches).repeat(random.integers(20, 201, stretches))[
                :STEPS
            ]
            for _ in range(sequences)
        ]
    )
    frames = patterns[tags] + random.normal(0, NOISE, (sequences, STEPS, SIZE))
    np.save(f"{prefix}.npy", frames.astype(np.float32))
    np.savetxt(Path(f"{prefix}.tags"), tags, "%d")
    alone = ((frames[0] @ patterns.T).argmax(1) == tags[0]).mean()
    print(f"The best guess from one frame alone is right {alone:.1%} of the time.")


main()
