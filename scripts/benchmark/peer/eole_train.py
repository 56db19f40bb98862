"""eole_train JOB: times Eole's trainer on the batches of a JSON file."""

import torch
from eole.config.run import TrainConfig
from eole.inputters.inputter import dict_to_vocabs
from eole.inputters.text_utils import tensorify
from eole.models.model import get_model_class
from eole.trainer import build_trainer
from eole.utils.optimizers import Optimizer

from benchmark.peer.replay import CPU, read_job, replay
from benchmark.peer.speedups import eole_precision, speed_up_eole

SPECIALS = {"pad_token": "<blank>", "unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}


def main() -> None:
    job = read_job()
    speed_up_eole()
    torch.manual_seed(1)
    settings = job["eole_config"]
    settings["training"] |= eole_precision(job["precision"])
    config = TrainConfig(data={}, src_vocab="", **settings)
    words = job["vocabularies"]
    vocabs = dict_to_vocabs({"src": words["source"], "tgt": words["target"], "specials": SPECIALS})
    model = get_model_class(config.model).for_training(
        config.model, vocabs, config.training, device_id=CPU
    )
    print(f"Training {sum(p.numel() for p in model.parameters())} parameters")
    if job["compiles"]:
        model.compile(dynamic=True)
    trainer = build_trainer(config, CPU, model, vocabs, Optimizer.from_config(model, config))
    replay(job, trainer.train, lambda batch: tensorify(vocabs, batch, torch.device("cpu")))


main()
