"""summary.py VERDICTS COMMIT: prints the verdicts so far as JSON, with the commit and the card."""

import json
import os
import subprocess
import sys
from pathlib import Path


def card() -> str:
    if os.environ.get("ONMT_REHEARSAL"):
        return "the emulator"
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    try:
        return subprocess.check_output(query, text=True, timeout=5).strip()
    except (OSError, subprocess.SubprocessError):
        return "unknown"


def main() -> None:
    verdicts, commit = (Path(name).read_text().strip() for name in sys.argv[1:])
    steps = []
    for name, seconds, outcome in (line.split("\t") for line in verdicts.splitlines()):
        verdict, _, cause = outcome.partition(": ")
        steps.append({"step": name, "seconds": int(seconds), "verdict": verdict, "cause": cause})
    print(json.dumps({"commit": commit, "card": card(), "steps": steps}, indent=1))


main()
