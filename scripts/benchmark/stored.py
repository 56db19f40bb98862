"""Facts about the peers that take long to find: their best settings, and their longest runs.

Each is found once for each CPU model. stored.json holds those from our machines. New ones go to the
work folder and take precedence, and --retune finds them again.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmark.machine import cpu_model

FILE_NAME = "stored.json"

Fact = dict[str, Any]


def _read(path: Path) -> dict[str, dict[str, Fact]]:
    return json.loads(path.read_text()) if path.exists() else {}


@dataclass(frozen=True)
class Store:
    folder: Path
    retunes: bool
    seen: dict[str, Fact] = field(default_factory=dict)  # In this run.

    def get(self, name: str, find: Callable[[], Fact]) -> Fact:
        if name not in self.seen:
            self.seen[name] = self._stored(name) or self._keep(name, find())
        return self.seen[name]

    def _stored(self, name: str) -> Fact | None:
        for folder in [] if self.retunes else [self.folder, Path(__file__).parent]:
            if entry := _read(folder / FILE_NAME).get(cpu_model(), {}).get(name):
                print(f"  stored on {entry['date']}: {entry['fact']}", flush=True)
                return dict(entry["fact"])
        return None

    def _keep(self, name: str, fact: Fact) -> Fact:
        facts = _read(self.folder / FILE_NAME)
        today = datetime.now(UTC).date().isoformat()
        facts.setdefault(cpu_model(), {})[name] = {"date": today, "fact": fact}
        (self.folder / FILE_NAME).write_text(json.dumps(facts, indent=2, sort_keys=True) + "\n")
        return fact
