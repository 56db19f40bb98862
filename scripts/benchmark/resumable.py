"""A folder for a long job. Run again, the job skips the steps that are done."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmark.process import Command, Finished, available_cores, run
from benchmark.workspace import CONFIG, Workspace, write_lines


@dataclass(frozen=True)
class Resumable:
    workspace: Workspace
    name: str
    recipes: tuple[str, ...] = ("quick",)

    @cached_property
    def folder(self) -> Path:
        """A change to one of the job's recipes gives it a new folder."""
        texts = "".join((CONFIG / f"{recipe}.yml").read_text() for recipe in self.recipes)
        settings = re.findall(r"^\w.*", texts, re.MULTILINE)
        digest = hashlib.sha256("\n".join(settings).encode()).hexdigest()[:8]
        folder = self.workspace.folder / f"{self.name}-{digest}"
        folder.mkdir(exist_ok=True)
        return folder

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    def corpus(self, name: str, lines: slice = slice(None)) -> Path:
        """Some lines of a file of Multi30k."""
        return write_lines(self / name, self.workspace.corpus_lines(name)[lines])

    def run(self, step: str, program: str, flags: Command, threads: int = 0) -> Finished:
        command: Command = [self.workspace.programs / program, *flags]
        return run(command, threads or len(available_cores()), self / f"{step}.log", {})

    def once(self, step: str, program: str, flags: Command) -> float:
        """Returns the step's CPU seconds. A run that was killed counts until its last log line."""
        log, started, done = (self / f"{step}.{kind}" for kind in ["log", "started", "done"])
        if not done.exists():
            print(f"  {step}: see {log}", flush=True)
            seconds, cores = json.loads(started.read_text()) if started.exists() else (0, 0)
            if cores and log.exists():
                seconds += cores * max(log.stat().st_mtime - started.stat().st_mtime, 0)
            started.write_text(json.dumps([seconds, len(available_cores())]))
            done.write_text(json.dumps(seconds + self.run(step, program, flags).cpu_seconds))
        return float(json.loads(done.read_text()))

    def train(self, model: str, preparing: Command, training: Command) -> float:
        """Preprocesses and trains. Returns the CPU seconds of both."""
        data = self / f"{model}-data"
        files: Command = ["-data", data, "-save_model", self / model, "-auto_resume"]
        return self.once(f"{model}-data", "onmt-preprocess", [*preparing, "-save_data", data]) + (
            self.once(model, "onmt-train", [*files, *training])
        )

    def translate(self, flags: Command, source: Path, threads: int = 0) -> tuple[Path, float]:
        """Returns the output, and the seconds without loading."""
        output = self / "output"
        files: Command = ["-src", source, "-output", output]
        log = self.run("translate", "onmt-translate", [*flags, *files], threads).output
        return output, float(re.findall(r"tokens\) in ([\d.]+) s", log)[-1])

    def bleu(self, flags: Command, source: Path, reference: Path) -> float:
        return self.workspace.bleu(reference, self.translate(flags, source)[0])
