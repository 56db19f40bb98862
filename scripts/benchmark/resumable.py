"""A folder for a long job. Run again, the job skips the steps that are done."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from benchmark.process import Command, Finished, available_cores, run
from benchmark.workspace import Workspace, write_lines


@dataclass(frozen=True)
class Resumable:
    workspace: Workspace
    name: str

    def __truediv__(self, name: str) -> Path:
        folder = self.workspace.folder / self.name
        folder.mkdir(exist_ok=True)
        return folder / name

    def corpus(self, name: str, lines: slice = slice(None)) -> Path:
        """Some lines of a file of Multi30k."""
        return write_lines(self / name, self.workspace.corpus_lines(name)[lines])

    def run(self, step: str, program: str, flags: Command, threads: int = 0) -> Finished:
        command: Command = [self.workspace.programs / program, *flags]
        return run(command, threads or len(available_cores()), self / f"{step}.log", {})

    def once(self, step: str, program: str, flags: Command) -> float:
        """Returns the step's CPU seconds. Those of a run that was killed are not counted."""
        record = self / f"{step}.done"
        if not record.exists():
            print(f"  {step}: see {self / f'{step}.log'}", flush=True)
            record.write_text(json.dumps(self.run(step, program, flags).cpu_seconds))
        return float(json.loads(record.read_text()))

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
