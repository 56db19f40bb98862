"""Runs the programs on the emulator of an H100, and returns its counts."""

import os
import random
import subprocess
from collections import Counter
from pathlib import Path


class Counts(dict[str, float]):
    def of(self, measure: str, *kernels: str) -> float:
        """A measure such as "launches", over the kernels whose names hold one of these parts."""
        return sum(
            count
            for name, count in self.items()
            if name.startswith(f"{measure}:") and any(kernel in name for kernel in kernels)
        )


class Emulator:
    def __init__(self, build: Path, folder: Path) -> None:
        self.build, self.folder = build, folder

    def run(self, command: str, is_dry: bool = False) -> Counter[str]:
        program, *flags = command.split()
        settings = {
            "STATS": "statistics",
            "DRY": "1" * is_dry,
            "MULTIPROCESSORS": "132",
            "MEMORY_MIB": "80000",
        }
        environment = os.environ | {
            f"ONMT_EMULATOR_{name}": value for name, value in settings.items()
        }
        environment["ONMT_CUDA_MODULE"] = str(self.build / "tests/libonmt_cuda_emulated.so")
        environment["XDG_CACHE_HOME"] = str(self.folder)
        path = self.folder / "statistics"
        path.write_text("")
        arguments: list[str | Path] = [self.build / "bin" / program, *flags, "-log_level", "error"]
        subprocess.run(
            arguments, cwd=self.folder, env=environment, check=True, stdout=subprocess.DEVNULL
        )
        return Counter({name: int(n) for name, n in map(str.split, path.read_text().splitlines())})

    def per_step(self, command: str, first: int, steps: int, is_dry: bool = False) -> Counts:
        """The difference between two runs, which leaves out starting, validating and saving.

        The command has {0} where its number of steps goes.
        """
        few, many = (self.run(command.format(count), is_dry) for count in (first, first + steps))
        return Counts({name: (many[name] - few[name]) / steps for name in many})

    def write_corpus(self, name: str, words: int, length: int, lines: int) -> None:
        """The corpus has all the words, if it is long enough."""
        numbers = [i % words for i in range(length * lines)]
        random.Random(1).shuffle(numbers)
        text = [
            " ".join(f"w{n}" for n in numbers[i : i + length]) + "\n"
            for i in range(0, len(numbers), length)
        ]
        (self.folder / name).write_text("".join(text))
        (self.folder / f"{name}.valid").write_text(text[0])
        self.run(
            f"onmt-preprocess -train_src {name} -train_tgt {name} "
            f"-valid_src {name}.valid -valid_tgt {name}.valid "
            f"-save_data {name} -src_vocab_size {words} -tgt_vocab_size {words} -share_vocab"
        )
