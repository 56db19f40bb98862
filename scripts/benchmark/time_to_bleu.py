"""CPU time from raw Multi30k to a model as good as the peer's. Each round takes the next seed."""

import argparse
from functools import cached_property
from statistics import mean

from benchmark.benchmark import Benchmark, Timing
from benchmark.errors import BenchmarkError
from benchmark.kernels import recording
from benchmark.peer_record import PeerRecipe, PeerRecord, peer_record, raw_corpus
from benchmark.process import Command
from benchmark.workspace import CONFIG, Workspace

GOAL = 40.05  # The validation BLEU that the peer reaches with PEER_RECIPE.

OUR_PREPARATION = "-subword bpe -subword_size 4000 -share_vocab -seq_length 100"

PEER_RECIPE = PeerRecipe(
    subwords=8000,
    flags="-seed 1 -encoder_type brnn -layers 1 -hidden_size 256 -word_vec_size 256"
    " -global_attention general -input_feed 1 -dropout 0.3 -label_smoothing 0.1 -optim adam"
    " -learning_rate 0.002 -max_grad_norm 5 -batch_size 64 -bucket_size 29000"
    " -valid_steps 454 -save_checkpoint_steps 454"
    " -start_decay_steps 2271 -decay_steps 454 -learning_rate_decay 0.5",
    steps=3632,
)

# The nearest that the peer gets to config/quick.yml. It has no sampled gradient, int16 or weight
# decay, and a stepwise decay replaces the warm-up and the linear decay.
OUR_RECIPE_FOR_PEER = PeerRecipe(
    subwords=4000,
    flags="-seed 1 -encoder_type brnn -layers 1 -hidden_size 256 -word_vec_size 256"
    " -global_attention dot -share_embeddings -share_decoder_embeddings -dropout 0.15"
    " -label_smoothing 0.1 -optim adam -adam_beta2 0.98 -learning_rate 0.004 -max_grad_norm 5"
    " -batch_size 64 -bucket_size 29000 -valid_steps 454 -save_checkpoint_steps 2724"
    " -start_decay_steps 1000 -decay_steps 150 -learning_rate_decay 0.83",
    steps=2724,
)


class TimeToBleu(Benchmark):
    summary = f"train from raw Multi30k to validation BLEU {GOAL}, with config/quick.yml"
    target = 4.0
    default_threads = (1,)

    def __init__(self, workspace: Workspace, arguments: argparse.Namespace) -> None:
        super().__init__(workspace, arguments)
        self.timings: list[Timing] = []
        self.scores: list[tuple[float, float]] = []  # On the validation set and on test2016.

    @classmethod
    def add_options(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--retime", action="store_true", help="time the peer even if this CPU has a stored time"
        )

    def typical_seconds(self, timings: list[Timing]) -> float:
        return mean(timing.seconds for timing in timings)

    def run_ours(self, threads: int) -> Timing:
        folder = raw_corpus(self.workspace, "onmt-from-text")
        data, model = folder / "data", folder / "model"
        texts: Command = [
            *("-train_src", folder / "train.de", "-train_tgt", folder / "train.en"),
            *("-valid_src", folder / "val.de", "-valid_tgt", folder / "val.en"),
        ]
        seed = len(self.timings) + 1
        jobs: dict[str, Command] = {
            "onmt-preprocess": [*texts, *OUR_PREPARATION.split(), "-save_data", data],
            "onmt-train": [
                *("-config", CONFIG / "quick.yml", "-seed", seed),
                *("-data", data, "-save_model", model),
            ],
        }
        runs = [self.workspace.run_ours(name, flags, threads) for name, flags in jobs.items()]
        self.timings.append(Timing(sum(r.cpu_seconds for r in runs), max(r.peak_mib for r in runs)))

        def bleu(split: str) -> float:
            files: Command = ["-src", folder / f"{split}.de", "-output", folder / "output"]
            with recording(None):
                self.workspace.run_ours(
                    "onmt-translate", ["-model", model, *files, "-raw"], threads
                )
            return self.workspace.bleu(folder / f"{split}.en", folder / "output")

        self.scores.append((bleu("val"), bleu("test_2016_flickr")))
        print(f"  seed {seed}: {_describe(*self.scores[-1])}")
        return self.timings[-1]

    @cached_property
    def peer(self) -> PeerRecord:
        return peer_record(self.workspace, PEER_RECIPE, self.arguments.retime)

    def run_peer(self, threads: int) -> Timing:
        return Timing(self.peer.cpu_seconds, self.peer.peak_mib)

    def finish(self) -> None:
        alike = peer_record(self.workspace, OUR_RECIPE_FOR_PEER, self.arguments.retime)
        seconds = self.typical_seconds(self.timings)
        validation, test = (mean(scores) for scores in zip(*self.scores, strict=True))
        print(f"onmt, in the mean: {seconds:.0f} CPU s, {_describe(validation, test)}")
        for name, record in [("its own recipe", self.peer), ("our recipe", alike)]:
            print(
                f"peer, with {name}: {record.cpu_seconds:.0f} CPU s,"
                f" {_describe(record.validation_bleu, record.test_bleu)};"
                f" {record.cpu_seconds / seconds:.2f} times ours"
            )
        if validation < GOAL:
            raise BenchmarkError(f"our mean validation BLEU, {validation:.2f}, is short of {GOAL}")


def _describe(validation: float, test: float) -> str:
    return f"BLEU {validation:.2f} on the validation set and {test:.2f} on test2016"
