"""onmt-server on a free loopback port, for the scenarios. The programs must be on the path."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int


@contextmanager
def running_server(flags: list[str], log: Path) -> Iterator[Server]:
    """Fails unless SIGTERM ends it with status 0."""
    with log.open("w") as file:
        process = subprocess.Popen(["onmt-server", "-port", "0", *flags], stderr=file)
    try:
        while not (found := re.search(r"Listening on \S+:(\d+)/", log.read_text())):
            if process.poll() is not None:
                sys.exit("onmt-server did not start")
            time.sleep(0.05)
        yield Server(process, int(found[1]))
    finally:
        process.terminate()
        if process.wait() != 0:
            sys.exit(f"{log.read_text()}onmt-server ended with status {process.returncode}")
