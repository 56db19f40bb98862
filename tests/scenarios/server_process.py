"""onmt-server on a free loopback port, for the scenarios. The programs must be on the path."""

import asyncio
import json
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

    async def ask(self, request: bytes, timeout: float = 120) -> tuple[int, bytes]:
        """Status 0: the server closed the connection. -1: the client gave up."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        try:
            writer.write(request)
            async with asyncio.timeout(timeout):
                head = await reader.readuntil(b"\r\n\r\n")
                size = int(head.partition(b"Content-Length:")[2].split()[0])
                return int(head[9:12]), await reader.readexactly(size)
        except TimeoutError:
            return -1, b""
        except (ConnectionError, asyncio.IncompleteReadError):
            return 0, b""
        finally:
            writer.transport.abort()

    def resident_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmRSS:")[2].split()[0]) / 1024


def post(body: object, route: str = "/translator/translate") -> bytes:
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return f"POST {route} HTTP/1.1\r\nContent-Length: {len(data)}\r\n\r\n".encode() + data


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
