"""Times onmt-server's short requests among ordinary ones, and then among the costliest allowed.

The second p99 may be five times the first. Every answer must equal the one that the idle server
gave, and memory must stay flat. The server has its default limits. The programs must be on the
path.
"""

import argparse
import asyncio
import json
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import median, quantiles

from server_process import Server, post, running_server

SHORT_CLIENTS, OTHER_CLIENTS = 4, 32
MAX_SLOWDOWN, MAX_GROWTH = 5, 1.1
Answers = dict[bytes, bytes]


def costly_kinds(lines: list[str]) -> dict[str, Callable[[int], bytes]]:
    """For each way to make work, a request of some size."""
    words = " ".join(lines).lower().replace(".", "").split()
    terms = {word: f"Q{i}-X" for i, word in enumerate(sorted(set(words[:300])))}

    def run_on(count: int) -> str:
        return " ".join((words * (1 + count // len(words)))[:count])

    def with_numbers(count: int) -> str:
        return " ".join(f"{word} {i}7" for i, word in enumerate(words[:count]))

    def libre(text: str, form: str) -> bytes:
        return post({"q": text, "source": "a", "target": "b", "format": form}, "/translate")

    return {
        "sentences": lambda n: post([{"src": line} for line in (lines * n)[:n]]),
        "one long sentence": lambda n: post([{"src": run_on(n)}]),
        "long raw lines": lambda n: post([{"src": run_on(n), "raw": True, "n_best": 5}]),
        "terms in one sentence": lambda n: post([{"src": run_on(n), "glossary": terms}]),
        "terms in many": lambda n: post([{"src": run_on(25), "glossary": terms}] * n),
        "numbers in one sentence": lambda n: post([{"src": with_numbers(n)}]),
        "numbers in many": lambda n: post([{"src": with_numbers(12)}] * n),
        "sentences just short of costly": lambda n: post([{"src": run_on(40)}] * n),
        "attention": lambda n: post([{"src": run_on(n), "withAttn": True}]),
        "broken markup": lambda n: libre(lines[0] + " <a " + 'x="<a y=z" ' * n, "text"),
        "tags": lambda n: libre(f"<p>{lines[0]}</p>" + "<div><br></div>" * n, "html"),
    }


async def largest_allowed(server: Server, request_of: Callable[[int], bytes]) -> bytes:
    """To within a tenth. A refusal comes at once, so a request that takes time is allowed."""

    async def is_allowed(size: int) -> bool:
        return (await server.ask(request_of(size), timeout=0.5))[0] in (-1, 200)

    size = 1.0
    for factor in (4, 2, 1.4, 1.1):
        while size < 1e6 and await is_allowed(int(size * factor)):
            size *= factor
    return request_of(int(size))


async def answers_to(server: Server, requests: list[bytes]) -> Answers:
    answers = {}
    for request in requests:
        status, answers[request] = await server.ask(request)
        assert status == 200, answers[request]
    return answers


def texts_in(reply: bytes) -> object:
    found = json.loads(reply)
    return found["translatedText"] if "translatedText" in found else [n[0]["tgt"] for n in found]


async def short_p99(server: Server, short: Answers, others: Answers, seconds: float) -> float:
    end, pick = time.monotonic() + seconds, random.Random(1)
    outcomes: Counter[tuple[str, int]] = Counter()
    latencies: list[float] = []
    memory: list[float] = []

    async def client(answers: Answers, kind: str) -> None:
        requests = list(answers)
        while (start := time.monotonic()) < end:
            request = pick.choice(requests)
            status, reply = await server.ask(request, timeout=600)
            outcomes[kind, status] += 1
            if kind == "short":
                latencies.append(time.monotonic() - start)
            if status == 503 and kind != "short":
                await asyncio.sleep(1)  # As Retry-After asks.
            else:
                assert status == 200 and texts_in(reply) == texts_in(answers[request]), reply[:200]

    async def watch_memory() -> None:
        while time.monotonic() < end:
            memory.append(server.resident_mib())
            await asyncio.sleep(seconds / 100)

    clients = [(short, "short")] * SHORT_CLIENTS + [(others, "other")] * OTHER_CLIENTS
    await asyncio.gather(watch_memory(), *(client(*arguments) for arguments in clients))
    size = len(memory) // 5
    fifths = [round(median(memory[i * size : (i + 1) * size])) for i in range(5)]
    p99 = quantiles(latencies, n=100)[-1]
    print(f"  Short requests: p50 {median(latencies) * 1000:.0f} ms, p99 {p99 * 1000:.0f} ms")
    print(f"  {dict(outcomes)}; resident MiB in each fifth: {fifths}", flush=True)
    assert fifths[-1] <= MAX_GROWTH * max(fifths[:3]), "memory grew"
    return p99


async def slowdown(server: Server, lines: list[str], seconds: int) -> float:
    short = await answers_to(server, [post([{"src": line}]) for line in lines[:200]])
    print("Among ordinary requests")
    ordinary = await short_p99(server, short, short, seconds / 5)
    costly: Answers = {}
    for name, request_of in costly_kinds(lines).items():
        request = await largest_allowed(server, request_of)
        start = time.monotonic()
        costly |= await answers_to(server, [request])
        print(f"{name}: {len(request):,} bytes, {time.monotonic() - start:.1f} s alone", flush=True)
    print("Among those")
    return await short_p99(server, short, costly, seconds) / ordinary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("text", type=Path, help="sentences in the model's source language")
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="for the server: -model M ...")
    arguments = parser.parse_args()
    lines = arguments.text.read_text().splitlines()
    flags = [*arguments.flags, "-languages", "a:b"]
    with tempfile.TemporaryDirectory() as work, running_server(flags, Path(work, "log")) as server:
        ratio = asyncio.run(slowdown(server, lines, arguments.seconds))
    print(f"The p99 is {ratio:.2f} times as long")
    sys.exit(ratio > MAX_SLOWDOWN)


main()
