"""Clients that each send one sentence, wait for the reply, and send the next.

The clients share the server's cores, so one thread runs them all, and JSON handling is not timed.
"""

import json
import select
import socket
import time
from dataclasses import dataclass

from benchmark.errors import BenchmarkError

TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Served:
    seconds: float
    latencies: list[float]
    translations: list[str]


def _request_for(line: str) -> bytes:
    body = json.dumps([{"id": 0, "src": line}]).encode()
    head = "POST /translator/translate HTTP/1.1\r\nHost: localhost\r\n"
    head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


def _is_complete(reply: bytes) -> bool:
    head, gap, body = reply.partition(b"\r\n\r\n")
    return bool(gap) and len(body) == int(head.partition(b"Content-Length:")[2].split(None, 1)[0])


def _translation_in(reply: bytes) -> str:
    body = json.loads(reply.partition(b"\r\n\r\n")[2])
    if not isinstance(body, list):
        raise BenchmarkError(f"the server replied {body}")
    return str(body[0][0]["tgt"])


def send_lines(port: int, lines: list[str], client_count: int) -> Served:
    requests = [_request_for(line) for line in lines]
    replies = [b""] * len(lines)
    latencies = [0.0] * len(lines)
    unsent = iter(range(len(lines)))
    sockets = [socket.create_connection(("127.0.0.1", port)) for _ in range(client_count)]
    waiting: dict[int, tuple[socket.socket, int, float]] = {}
    poller = select.epoll()

    def send_next(client: socket.socket) -> None:
        if (number := next(unsent, None)) is not None:
            waiting[client.fileno()] = client, number, time.perf_counter()
            client.sendall(requests[number])

    start = time.perf_counter()
    for client in sockets:
        poller.register(client, select.EPOLLIN)
        send_next(client)
    while waiting:
        if not (events := poller.poll(TIMEOUT_SECONDS)):
            raise BenchmarkError("the server stopped answering")
        for descriptor, _ in events:
            if descriptor not in waiting or not (data := waiting[descriptor][0].recv(1 << 14)):
                raise BenchmarkError("the server closed a connection")
            client, number, sent = waiting[descriptor]
            replies[number] += data
            if _is_complete(replies[number]):
                latencies[number] = time.perf_counter() - sent
                del waiting[descriptor]
                send_next(client)
    seconds = time.perf_counter() - start
    for client in sockets:
        client.close()
    return Served(seconds, latencies, [_translation_in(reply) for reply in replies])
