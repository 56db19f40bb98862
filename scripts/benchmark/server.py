"""Serving benchmarks: many clients, each with one sentence at a time."""

import argparse
import json
import os
import socket
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import quantiles

from benchmark.benchmark import Timing, positive
from benchmark.errors import BenchmarkError
from benchmark.load import send_lines
from benchmark.process import Command, pinned
from benchmark.translation import BEAM_SIZE, MIN_AGREEMENT, SEARCH, TranslateInt8
from benchmark.workspace import Workspace, peer_environment, read_lines


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def _peak_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


class Server(TranslateInt8):
    summary = "serve test2016 to 32 clients with int8 and a shortlist, against OpenNMT-py's server"
    target = 15.0

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.translate_with_ours(1)
        self.expected = read_lines(self.our_output)
        self.latencies: dict[tuple[int, str], list[float]] = defaultdict(list)

    @classmethod
    def add_options(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--clients", type=positive, default=32, help="connections at once")

    def model_flags(self) -> Command:
        return ["-model", self.fast_model]

    def run_ours(self, threads: int) -> Timing:
        command: Command = [
            *(self.workspace.programs / "onmt-server", *self.model_flags(), *SEARCH, "-raw"),
            *("-length_penalty", "average", "-reply_format", "py", "-threads", threads),
        ]
        timing, translations = self._serve("onmt", command, threads, {})
        if translations != self.expected:
            raise BenchmarkError(f"the server's answers differ from {self.our_output}")
        return timing

    def run_peer(self, threads: int) -> Timing:
        model = {
            "id": 0,
            "model": self.peer_model.name,
            "load": True,
            "timeout": -1,
            "opt": {"beam_size": BEAM_SIZE, "batch_size": 30},
            "tokenizer": {"type": "sentencepiece", "model": self.subwords.name},
        }
        config = self.workspace.folder / "peer-server.json"
        config.write_text(json.dumps({"models_root": str(config.parent), "models": [model]}))
        command: Command = [sys.executable, "-m", "onmt.bin.server", "--model_config", config]
        timing, translations = self._serve("peer", command, threads, peer_environment(threads))
        same = sum(peer == ours for peer, ours in zip(translations, self.expected, strict=True))
        if same < MIN_AGREEMENT * len(translations):
            raise BenchmarkError("the servers mostly disagree, so they did not run the same model")
        return timing

    def finish(self) -> None:
        for (threads, side), latencies in self.latencies.items():
            p50, p99 = (1000 * quantiles(latencies, n=100)[i] for i in (49, 98))
            print(f"{side} with --threads {threads}: p50 {p50:,.0f} ms, p99 {p99:,.0f} ms")
        print(f"All {len(self.expected):,} answers equal onmt-translate's")

    def _serve(
        self, side: str, command: Command, threads: int, environment: dict[str, str]
    ) -> tuple[Timing, list[str]]:
        port, log = _free_port(), self.workspace.folder / f"{side}-server.log"
        with log.open("w") as file:
            server = subprocess.Popen(
                pinned([*command, "--ip", "127.0.0.1", "--port", port], threads),
                env=os.environ | environment,
                stdout=file,
                stderr=file,
            )
        try:
            while not _is_listening(port):
                if server.poll() is not None:
                    raise BenchmarkError(f"the server did not start; {log} says why")
                time.sleep(0.05)
            lines, clients = read_lines(self.source), self.arguments.clients
            send_lines(port, lines[:clients], clients)  # Warms up the server.
            served = send_lines(port, lines, clients)
            self.latencies[threads, side] += served.latencies
            return Timing(served.seconds, _peak_mib(server.pid)), served.translations
        finally:
            server.terminate()
            server.wait()


class ServerBatching(Server):
    summary = "the same, five times over, against onmt-translate with the whole file"
    target = 0.8

    def source_lines(self) -> list[str]:
        return super().source_lines() * 5

    def describe_peer(self) -> str:
        return "onmt-translate"

    def run_peer(self, threads: int) -> Timing:
        run = self.translate_with_ours(threads)
        return Timing(run.number(r"Translated .* in ([\d.]+) s"), run.peak_mib)
