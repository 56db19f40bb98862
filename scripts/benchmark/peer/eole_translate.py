"""eole_translate FOLDER SOURCE OUTPUT: translates with the model of train_from_text."""

import sys
from pathlib import Path

from eole.config.run import PredictConfig
from eole.inference_engine import InferenceEnginePY
from sentencepiece import SentencePieceProcessor


def main() -> None:
    folder, source, output = map(Path, sys.argv[1:])
    subwords = SentencePieceProcessor(model_file=str(folder / "subwords.model"))
    lines = subwords.encode(source.read_text(encoding="utf-8").splitlines(), out_type=str)
    config = PredictConfig(
        model_path=str(folder / "model"),
        src="",
        output=str(output),
        beam_size=5,
        batch_size=30,
        max_length=100,
        compute_dtype="fp32",
    )
    _, _, translations = InferenceEnginePY(config).infer_list([" ".join(line) for line in lines])
    texts = [subwords.decode(best.split()) for best, *_ in translations]
    output.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")


main()
