"""Runs clang-tidy on the units of a build: scripts/tidy.py BUILD [FOLDER...].

The units are the compiler's, most of them whole folders: see onmt_join_sources in scripts/cmake/.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def sources_by_unit(build: Path) -> dict[Path, list[Path]]:
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        # CUDA sources are checked as the emulator compiles them.
        if "/onmt_cuda.dir/" in entry["command"]:
            continue
        unit = Path(entry["file"])
        joined = re.findall(r'^#include "(/.+)"$', unit.read_text(), re.MULTILINE)
        units[unit] = [Path(source) for source in joined] or [unit]
    return units


def check(build: Path, unit: Path) -> bool:
    command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
    result = subprocess.run([*command, f"-p={build}", unit], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> None:
    build, *folders = (Path(word).resolve() for word in sys.argv[1:])
    largest_first = sorted(sources_by_unit(build).items(), key=lambda item: -len(item[1]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = [
            pool.submit(check, build, unit)
            for unit, sources in largest_first
            if not folders or sources[0].parent in folders
        ]
    sys.exit(0 if results and all(result.result() for result in results) else 1)


main()
