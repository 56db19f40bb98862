"""opennmt_train JOB: times OpenNMT-py's trainer on the batches of a JSON file."""

import torch
from onmt.inputters.inputter import dict_to_vocabs
from onmt.inputters.text_utils import tensorify
from onmt.model_builder import build_model
from onmt.trainer import build_trainer
from onmt.utils.misc import set_random_seed
from onmt.utils.optimizers import Optimizer

from benchmark.peer.options import stored_vocabularies, training_options
from benchmark.peer.replay import CPU, read_job, replay
from benchmark.peer.speedups import speed_up_opennmt


def main() -> None:
    job = read_job()
    speed_up_opennmt(job["precision"])
    options = training_options(job["opennmt_flags"])
    set_random_seed(options.seed, False)
    vocabs = dict_to_vocabs(stored_vocabularies(**job["vocabularies"]))
    model = build_model(options, options, vocabs, None, CPU)
    print(f"Training {sum(p.numel() for p in model.parameters())} parameters")
    if job["compiles"]:
        model.compile(dynamic=True)
    trainer = build_trainer(options, CPU, model, vocabs, Optimizer.from_opt(model, options))
    replay(job, trainer.train, lambda batch: tensorify(vocabs, batch, torch.device("cpu")))


main()
