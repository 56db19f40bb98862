"""families NAME: builds a tiny model of that family with transformers, in the folder NAME.

Each line of NAME.expected has the log-probability of a German line of test.src given its English
line of test.tgt, a tab, and the greedy translation.
"""

import json
import random
import sys
from pathlib import Path

import sentencepiece
import torch
import transformers
from tokenizers import ByteLevelBPETokenizer
from transformers import BatchEncoding
from transformers import PreTrainedModel as Model
from transformers import PreTrainedTokenizerBase as Tokenizer

from peers.corpus import read_lines, write_lines

PIECES = 90
WIDTH = 8
STEPS = 150
MAX_LENGTH = 14
T5_PREFIX = "translate English to German: "
PROMPTS = {"t5": T5_PREFIX, "flan-t5": T5_PREFIX, "mt5": T5_PREFIX, "madlad": "<2de> "}
TAGS = {"mbart50": ("en_XX", "de_DE"), "m2m100": ("en", "de"), "nllb": ("eng_Latn", "deu_Latn")}
STORED_TYPES = {"flan-t5": torch.bfloat16, "bart": torch.float16}


def learn(path: Path, **options: object) -> list[str]:
    with path.open("wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*read_lines("train.src"), *read_lines("train.tgt"), T5_PREFIX]),
            model_writer=model,
            vocab_size=PIECES,
            character_coverage=1,
            normalization_rule_name="identity",
            minloglevel=2,
            **options,
        )
    learned = sentencepiece.SentencePieceProcessor(str(path))
    return [learned.id_to_piece(i) for i in range(PIECES)]


def make_tokenizer(folder: Path) -> Tokenizer:
    """Starts from the family's older files, as the published models did."""
    name = folder.name
    if name == "madlad":
        tags = ["<2de>", "<2en>", "<2zh_Hant>"]
        learn(
            folder / "spiece.model",
            unk_id=0,
            bos_id=-1,
            pad_id=1,
            eos_id=2,
            user_defined_symbols=tags,
        )
    elif name in PROMPTS:
        learn(folder / "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    if name in PROMPTS:
        return transformers.T5Tokenizer.from_pretrained(folder, extra_ids=2 * (name != "madlad"))
    specials = ["<s>", "<pad>", "</s>", "<unk>"]
    if name == "bart":
        learner = ByteLevelBPETokenizer()
        learner.train(
            ["train.src", "train.tgt"],
            300,
            special_tokens=[*specials, "<mask>"],
            show_progress=False,
        )
        learner.save_model(str(folder))
        return transformers.BartTokenizer.from_pretrained(folder)

    pieces = learn(
        folder / "sentencepiece.bpe.model", model_type="unigram" if name == "mbart50" else "bpe"
    )
    languages = dict(zip(["src_lang", "tgt_lang"], TAGS[name], strict=True))
    if name == "mbart50":
        return transformers.MBart50Tokenizer.from_pretrained(folder, **languages)
    if name == "nllb":
        tags = ["deu_Latn", "eng_Latn", "por_Latn", "zho_Hans", "zho_Hant"]
        return transformers.NllbTokenizer.from_pretrained(
            folder, additional_special_tokens=tags, **languages
        )
    ids = {piece: i for i, piece in enumerate([*specials, *sorted(pieces[3:])])}
    (folder / "vocab.json").write_text(json.dumps(ids))
    return transformers.M2M100Tokenizer.from_pretrained(folder, **languages)


def make_model(name: str, tokenizer: Tokenizer) -> Model:
    ids = {"pad_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.eos_token_id}
    tags = tokenizer.lang_code_to_id.values() if name == "m2m100" else []
    ids["vocab_size"] = max([*tokenizer.get_vocab().values(), *tags]) + 3
    if name in PROMPTS:
        config = (transformers.MT5Config if name == "mt5" else transformers.T5Config)(
            d_model=WIDTH,
            d_kv=8 if name == "mt5" else 4,  # Multiples of 8 let a GPU keep mT5's layers in bf16.
            num_heads=2 if name == "t5" else 3,
            d_ff=16 if name == "mt5" else 12,
            num_layers=2,
            num_decoder_layers=1,
            relative_attention_num_buckets=8,
            relative_attention_max_distance=12,
            feed_forward_proj="relu" if name == "t5" else "gated-gelu",
            tie_word_embeddings=name == "t5",
            decoder_start_token_id=0,
            dropout_rate=0,
            **ids,
        )
        if name == "t5":
            config.task_specific_params = {"translation_en_to_de": {"prefix": T5_PREFIX}}
    else:
        sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 12}
        kind = {"bart": transformers.BartConfig, "mbart50": transformers.MBartConfig}
        config = kind.get(name, transformers.M2M100Config)(
            d_model=WIDTH,
            max_position_embeddings=96,
            scale_embedding=name != "bart",
            activation_function="gelu" if name == "bart" else "relu",
            decoder_start_token_id=2,
            forced_eos_token_id=None,
            dropout=0,
            init_std=0.3,
            **{f"{side}_{key}": n for side in ["encoder", "decoder"] for key, n in sizes.items()},
            **ids,
        )
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    if name in PROMPTS and name != "t5":
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) / 3)
    model.generation_config.update(max_length=MAX_LENGTH, no_repeat_ngram_size=2)
    if name == "bart":
        model.generation_config.update(forced_bos_token_id=0, min_length=6)
    return model


def batch_of(
    name: str, tokenizer: Tokenizer, sources: list[str], targets: list[str], start: int
) -> BatchEncoding:
    prompted = [PROMPTS.get(name, "") + source for source in sources]
    batch = tokenizer(prompted, text_target=targets, padding=True, return_tensors="pt")
    labels = batch["labels"]
    if name == "madlad" and len(targets) == 1:  # T5Tokenizer takes id 2 for <unk>, as it is in T5.
        labels[0, :-1][labels[0, :-1] == tokenizer.eos_token_id] = tokenizer.unk_token_id
    batch["decoder_input_ids"] = torch.cat(
        [torch.full_like(labels[:, :1], start), labels[:, :-1]], 1
    )
    labels[labels == tokenizer.pad_token_id] = -100
    return batch


def train(name: str, model: Model, tokenizer: Tokenizer) -> None:
    pairs = [
        p
        for p in zip(read_lines("train.tgt"), read_lines("train.src"), strict=True)
        if len(p[1]) < 60
    ]
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(STEPS):
        sources, targets = map(list, zip(*random.sample(pairs, 8), strict=True))
        optimizer.zero_grad()
        model(
            **batch_of(name, tokenizer, sources, targets, model.config.decoder_start_token_id)
        ).loss.backward()
        optimizer.step()


def answers(folder: Path, tokenizer: Tokenizer) -> list[str]:
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32).eval()
    lines = []
    for source, target in zip(read_lines("test.tgt"), read_lines("test.src"), strict=True):
        batch = batch_of(
            folder.name, tokenizer, [source], [target], model.config.decoder_start_token_id
        )
        score = -model(**batch).loss * batch["labels"].numel()
        forced = {"forced_bos_token_id": int(batch["labels"][0, 0])} if folder.name in TAGS else {}
        ids = model.generate(batch["input_ids"], **forced)[0, 1 + len(forced) :]
        text = tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        lines.append(f"{score:.4f}\t{' '.join(text.split())}")
    return lines


def main() -> None:
    folder = Path(sys.argv[1])
    random.seed(1)
    torch.manual_seed(1)
    folder.mkdir(exist_ok=True)
    tokenizer = make_tokenizer(folder)
    model = make_model(folder.name, tokenizer)
    train(folder.name, model, tokenizer)
    model.to(STORED_TYPES.get(folder.name, torch.float32))
    model.save_pretrained(folder, max_shard_size="4KB" if folder.name == "flan-t5" else "1GB")
    tokenizer.save_pretrained(folder)
    for path in folder.glob("*.json"):  # Indentation would be most of a fixture.
        compact = json.dumps(
            json.loads(path.read_text()), ensure_ascii=False, separators=(",", ":")
        )
        path.write_text(compact + "\n")
    with torch.no_grad():
        write_lines(f"{folder}.expected", answers(folder, tokenizer))


if __name__ == "__main__":
    main()
