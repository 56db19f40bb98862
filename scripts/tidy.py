"""Runs clang-tidy on the sources of a compilation database: scripts/tidy.py BUILD [FOLDER...].

Nearly all of its time goes into the standard headers, so a folder's files are checked as one unit.
Names that are local to a file must therefore differ within its folder.
"""

import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
Unit = tuple[Path, tuple[str, ...]]  # A folder or a lone file, and its flags.


def flags_of(command: str) -> tuple[str, ...]:
    words = shlex.split(command)
    return tuple(words[1 : words.index("-o")])


def units_of(build: Path) -> dict[Unit, list[Path]]:
    units: dict[Unit, list[Path]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        # CUDA sources are checked as the emulator compiles them.
        if "/onmt_cuda.dir/" in entry["command"] or source.is_relative_to(build):
            continue
        text = source.read_text()
        stands_alone = "int main(" in text or "foreach_target" in text
        units[source if stands_alone else source.parent, flags_of(entry["command"])].append(source)
    return units


def check(path: Path, sources: list[Path], flags: tuple[str, ...]) -> bool:
    path.write_text("".join(f'#include "{source}"\n' for source in sources))
    command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(path)]
    result = subprocess.run([*command, "--", *flags], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> None:
    build, *folders = (Path(word).resolve() for word in sys.argv[1:])
    units = sorted(units_of(build).items(), key=lambda item: -len(item[1]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = [
            pool.submit(check, build / f"unit{number}.cpp", sources, flags)
            for number, ((place, flags), sources) in enumerate(units)
            if not folders or place in folders or sources[0].parent in folders
        ]
    sys.exit(0 if results and all(result.result() for result in results) else 1)


main()
