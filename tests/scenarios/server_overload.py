"""Overloads onmt-server with good, bad, huge, slow and abandoned requests, while it reloads.

Every good request must get onmt-translate's answer or 503, memory must stay flat, and at the end
no work or connection may be left. The programs must be on the path.
"""

import argparse
import asyncio
import json
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

from server_process import Server, post, running_server

CLIENTS = 96
LIMITS = "-max_connections 80 -client_timeout 3 -max_request_tokens 3000 -max_queued_tokens 6000"
MAX_RELOAD_SECONDS = 10
MAX_GROWTH = 1.1


class Overload:
    def __init__(self, server: Server, answers: dict[str, str]) -> None:
        self.server = server
        self.answers = answers
        self.lines = list(answers)
        self.random = random.Random(1)
        self.outcomes: Counter[tuple[str, int]] = Counter()

    def items(self, max_count: int) -> list[dict[str, Any]]:
        lines = self.random.choices([*self.lines, "", ""], k=self.random.randint(1, max_count))
        return [{"src": line} for line in lines]

    async def good(self) -> int:
        items = self.items(self.random.choice([1, 2, 60]))
        status, body = await self.server.ask(post(items))
        assert status in (200, 503), (status, body)
        if status == 200:
            found = [n_best[0]["tgt"] for n_best in json.loads(body)]
            assert found == [self.answers.get(item["src"], "") for item in items], body
        return status

    def rich_request(self) -> bytes:
        text = " ".join(f"<b>{item['src']}</b> %s" for item in self.items(3))
        terms = {self.random.choice(text.split()): "a term"}
        if self.random.random() < 0.5:
            fields = {"source": "auto", "target": "b", "format": "html", "alternatives": 2}
            return post({"q": text, "glossary": terms, **fields}, "/translate")
        extras = {"withAttn": True, "n_best": 2, "split_sentences": True, "protect": ["tags"]}
        return post([{"src": text, "glossary": terms, **extras}])

    async def rich(self) -> int:
        status, body = await self.server.ask(self.rich_request())
        assert status in (200, 503), (status, body)
        return status

    async def damaged(self) -> int:
        request = bytearray(self.rich_request())
        for _ in range(self.random.randint(1, 4)):
            request[self.random.randrange(len(request))] = self.random.randrange(256)
        status, body = await self.server.ask(bytes(request))
        assert status != 500 and (status <= 200 or json.loads(body)["error"]), (status, body)
        return status

    async def huge(self) -> int:
        long_text = [{"src": self.lines[0] * 300, "split_sentences": True}]
        body = self.random.choice([b" " * 2_000_000, b"[" * 100_000, long_text * 10])
        status, reply = await self.server.ask(post(body))
        assert status in (400, 413, 503), (status, reply)
        return status

    async def abandoned(self) -> int:
        return (await self.server.ask(post(self.items(100)), self.random.random() / 5))[0]

    async def stalled(self) -> int:
        request = post(self.items(5))
        status, body = await self.server.ask(request[: self.random.randrange(len(request))])
        assert status in (0, 408, 503), (status, body)
        return status

    async def client(self, end: float) -> None:
        kinds = [self.good, self.rich, self.damaged, self.huge, self.abandoned, self.stalled]
        while time.monotonic() < end:
            kind = self.random.choices(kinds, [40, 10, 20, 1, 20, 5])[0]
            self.outcomes[kind.__name__, await kind()] += 1
            await asyncio.sleep(self.random.random() / 10)

    async def watch_memory(self, end: float, reload_seconds: int) -> list[float]:
        """Samples the server's resident MiB once a second, and has it reload its models."""
        samples: list[float] = []
        while time.monotonic() < end:
            samples.append(self.server.resident_mib())
            if len(samples) % reload_seconds == 0:
                self.server.process.send_signal(signal.SIGHUP)
            await asyncio.sleep(1)
        return samples

    async def run(self, seconds: int) -> list[float]:
        end = time.monotonic() + seconds
        reload_seconds = min(seconds // 2, MAX_RELOAD_SECONDS)
        memory = asyncio.create_task(self.watch_memory(end, reload_seconds))
        await asyncio.gather(*(self.client(end) for _ in range(CLIENTS)))
        await asyncio.sleep(5)
        metrics = (await self.server.ask(b"GET /metrics HTTP/1.1\r\n\r\n"))[1].decode().splitlines()
        print(*(line for line in metrics if "_total " in line and line[0] != "#"), sep="\n")
        assert {"onmt_queued_tokens 0", "onmt_connections 1"} <= set(metrics), metrics
        assert await self.good() == 200
        return await memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="at least 6")
    parser.add_argument("--any-memory", action="store_true", help="for short or sanitised runs")
    parser.add_argument("text", type=Path, help="sentences in the model's source language")
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="for both programs: -model M ...")
    arguments = parser.parse_args()

    lines = arguments.text.read_text().splitlines()
    command = ["onmt-translate", *arguments.flags, "-src", str(arguments.text), "-output", "-"]
    answers = subprocess.check_output(command, text=True).splitlines()
    flags = [*arguments.flags, *LIMITS.split(), "-languages", "a:b"]
    with tempfile.TemporaryDirectory() as work, running_server(flags, Path(work, "log")) as server:
        overload = Overload(server, dict(zip(lines, answers, strict=True)))
        memory = asyncio.run(overload.run(arguments.seconds))

    print(f"{overload.outcomes.total():,} requests:", dict(sorted(overload.outcomes.items())))
    size = len(memory) // 5
    fifths = [round(median(memory[i * size : (i + 1) * size])) for i in range(5)]
    print(f"Median resident MiB in each fifth: {fifths}; at most {max(memory):.0f}")
    if not (overload.outcomes["good", 200] and overload.outcomes["good", 503]):
        sys.exit("The server was never overloaded, or never answered")
    if fifths[-1] > MAX_GROWTH * fifths[1] and not arguments.any_memory:
        sys.exit("Memory grew")


main()
