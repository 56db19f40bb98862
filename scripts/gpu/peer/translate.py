"""Translates the job's sentences with our weights, in batches of similar length."""

from pathlib import Path

import torch

from benchmark.archive import Archive
from benchmark.workspace import write_lines
from gpu.peer.batch import Source
from gpu.peer.job import Job, report
from gpu.peer.models import Model, build
from gpu.peer.search import BeamSearch

ROUNDS = 3


def translate(job: Job, model: Model, vocabulary: list[str]) -> None:
    sources = job["sources"]
    order = sorted(range(len(sources)), key=lambda i: -len(sources[i]))
    lines = [""] * len(sources)
    for start in range(0, len(order), job["batch_size"]):
        batch = order[start : start + job["batch_size"]]
        source = Source([sources[i] for i in batch], job.device)
        for i, words in zip(batch, BeamSearch(model, source, **job["search"]).run(), strict=True):
            lines[i] = "".join(vocabulary[word] for word in words).replace("▁", " ").strip()
    write_lines(Path(f"{job['output']}.{job['precision']}"), lines)


def main() -> None:
    job = Job()
    archive = Archive(Path(job["weights"]))
    model = build(job["model"])
    model.load(archive)
    model.modules.to(job.device).eval()
    vocabulary = archive.vocabulary("target")
    with torch.inference_mode(), job.autocast():
        translate(job, model, vocabulary)  # Warms up.
        report(job.seconds_of(translate, job, model, vocabulary) for _ in range(ROUNDS))


main()
