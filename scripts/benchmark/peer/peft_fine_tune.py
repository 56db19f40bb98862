"""Fine-tunes a T5 with PEFT's LoRA in a plain PyTorch loop, and saves the adapter.

The batches hold sentences of like length. Nothing is validated, which favours this side's time.
"""

import argparse
import random
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, get_linear_schedule_with_warmup

BATCH_SIZE = 32
EPOCHS = 3
LEARNING_RATE = 0.002
IGNORED_LABEL = -100


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in ["model", "instruction"]:
        parser.add_argument(name)
    for name in ["source", "target", "output"]:
        parser.add_argument(name, type=Path)
    parser.add_argument("rank", type=int)
    parser.add_argument("precision", choices=["fp32", "bf16"])
    given = parser.parse_args()

    torch.set_flush_denormal(True)
    random.seed(1)
    torch.manual_seed(1)
    tokenizer = AutoTokenizer.from_pretrained(given.model)
    lora = LoraConfig(
        task_type="SEQ_2_SEQ_LM", r=given.rank, lora_alpha=given.rank, target_modules="all-linear"
    )
    model = get_peft_model(AutoModelForSeq2SeqLM.from_pretrained(given.model), lora).train()

    sides = [path.read_text(encoding="utf-8").splitlines() for path in [given.source, given.target]]
    pairs = sorted(zip(*sides, strict=True), key=lambda pair: len(pair[0]) + len(pair[1]))
    batches = []
    for first in range(0, len(pairs), BATCH_SIZE):
        sources, targets = zip(*pairs[first : first + BATCH_SIZE], strict=True)
        prompts = [given.instruction + source for source in sources]
        batch = tokenizer(prompts, text_target=list(targets), padding=True, return_tensors="pt")
        batch["labels"][batch["labels"] == tokenizer.pad_token_id] = IGNORED_LABEL
        batches.append(batch)

    trained = [p for p in model.parameters() if p.requires_grad]
    optimizer = torch.optim.AdamW(trained, lr=LEARNING_RATE, weight_decay=0, fused=True)
    steps = EPOCHS * len(batches)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    for _ in range(EPOCHS):
        for batch in random.sample(batches, len(batches)):
            with torch.autocast("cpu", torch.bfloat16, enabled=given.precision == "bf16"):
                loss = model(**batch, use_cache=False).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
    model.save_pretrained(given.output)


main()
