"""train_from_text FOLDER SUBWORDS FLAG...: trains the peer on the raw text in FOLDER.

It learns and applies the subwords, counts the vocabulary and trains, all in one process, so that
the peer pays for its imports once.
"""

import json
import os
import sys
from pathlib import Path

import sentencepiece
from onmt.bin import build_vocab, train


def main() -> None:
    folder, subwords, *flags = sys.argv[1:]
    os.chdir(folder)
    sentencepiece.SentencePieceTrainer.train(
        input="train.de,train.en",
        model_prefix="subwords",
        vocab_size=int(subwords),
        model_type="bpe",
        character_coverage=1.0,
    )
    model = sentencepiece.SentencePieceProcessor(model_file="subwords.model")
    for name in ["train.de", "train.en", "val.de", "val.en"]:
        lines = model.encode(Path(name).read_text(encoding="utf-8").splitlines(), out_type=str)
        text = "".join(" ".join(pieces) + "\n" for pieces in lines)
        Path(f"{name}.pieces").write_text(text, encoding="utf-8")

    corpora = {
        name: {"path_src": f"{stem}.de.pieces", "path_tgt": f"{stem}.en.pieces"}
        for name, stem in [("corpus", "train"), ("valid", "val")]
    }
    common = ["-data", json.dumps(corpora), "-src_vocab", "vocabulary", "-share_vocab"]
    sys.argv[1:] = [*common, "-save_data", "data", "-n_sample", "-1", "-overwrite"]
    build_vocab.main()
    sys.argv[1:] = [*common, "-save_model", "model", "-num_workers", "0", *flags]
    train.main()


main()
