import sys
from collections.abc import Callable

from benchmark.errors import RaceError
from benchmark.models import DEFAULT, SMALL
from gpu.lstm import race_lstm
from gpu.track import Track
from gpu.training import race_training
from gpu.translation import race_translation

SKIPPED = 77

# Each returns PyTorch's time over ours, if there is one to report.
RACES: dict[str, Callable[[Track], float | None]] = {
    "train-small": lambda track: race_training(track, SMALL),
    "train-default": lambda track: race_training(track, DEFAULT),
    "translate": race_translation,
    "lstm": race_lstm,
}


def main() -> None:
    name = sys.argv[1]
    try:
        track = Track.from_environment()
        ratio = RACES[name](track)
    except RaceError as error:
        sys.exit(f"{name}: {error}")
    if track.torch_python is None:
        print("PyTorch's side was skipped: ONMT_TORCH names no Python.")
        sys.exit(SKIPPED)
    print(f"{name} ratio {ratio:.2f}" if ratio else "Both sides ran. A rehearsal has no ratio.")


main()
