"""The benchmarks by name, and their options. As a program, this only checks the arguments."""

import argparse

from benchmark import decoders, lisa, pretrained, pretrained_checks, quality, real_text, training
from benchmark.benchmark import Benchmark, positive
from benchmark.growth import Preprocess, SourceVocabulary
from benchmark.language_model import LanguageModel
from benchmark.scaling import Scaling
from benchmark.server import Server, ServerBatching
from benchmark.tagger import DenseTagger
from benchmark.time_to_bleu import TimeToBleu
from benchmark.translation import Startup, Translate, TranslateInt8

CHECKS = pretrained_checks.CHECKS | real_text.CHECKS | quality.CHECKS | lisa.CHECKS
BENCHMARKS: dict[str, type[Benchmark]] = {
    "time-to-bleu": TimeToBleu,
    "train-small": training.TrainSmall,
    "train-small-sampled": training.TrainSmallSampled,
    "train-default": training.TrainDefault,
    "large-vocab-exact": training.LargeVocabExact,
    "large-vocab": training.LargeVocab,
    "large-vocab-sampled": training.LargeVocabSampled,
    "transformer-train": training.TransformerTrain,
    "transformer-train-base": training.TransformerTrainBase,
    "tagger": DenseTagger,
    "language-model": LanguageModel,
    "translate": Translate,
    "translate-int8": TranslateInt8,
    "transformer-translate": decoders.TransformerTranslate,
    "transformer-int8": decoders.TransformerInt8,
    "transformer-int8-single": decoders.TransformerInt8Single,
    "marian-translate": decoders.MarianTranslate,
    "t5-translate": pretrained.T5Translate,
    "t5-int8": pretrained.T5Int8,
    "t5-int8-single": pretrained.T5Int8Single,
    "nllb-translate": pretrained.NllbTranslate,
    "t5-fine-tune": pretrained.T5FineTune,
    "server": Server,
    "server-batching": ServerBatching,
    "startup": Startup,
    "scaling": Scaling,
    "source-vocabulary": SourceVocabulary,
    "preprocess": Preprocess,
}
# The README's figures.
HEADLINE = ["time-to-bleu", "train-default", "transformer-train-base", "t5-int8", "t5-int8-single"]
TABLES = {
    "all": "every benchmark in turn, and then a table of them",
    "headline": "the same for the README's figures, on one thread",
}

ENVIRONMENT = """\
environment:
  MULTI30K          folder of train, val and test_2016_flickr, .de and .en, plain or .gz
  KYOTO             folder of train and dev, .ja.gz and .en.gz, for preprocess and student-t5
  WIKITEXT          folder of valid.txt.gz and test.txt.gz, for the benchmark language-model
  WMT17             folder of newstest2017, as source.en.gz and reference.de.gz
  UD_EWT            folder of train and dev, .conllu.gz, of the English Web Treebank
  PROPBANK_EWT      folder of train and dev, .txt.gz, with its roles, for the benchmark lisa
  ONMT_BIN          folder of built programs; without it, scripts/build.sh runs first
  ONMT_BENCH_MODEL  trained small model for translate and startup; otherwise one is trained once
  ONMT_BENCH_WORK   folder for work files and logs (default: ~/.cache/onmt/benchmark)
  ONMT_PEER         Python environment with the peer; otherwise ~/.cache/onmt/peer is installed
"""


def parse_arguments(words: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark.sh",
        description="Benchmarks onmt against its peers. NAME -h lists a benchmark's options.",
        epilog=ENVIRONMENT,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    names = parser.add_subparsers(dest="name", metavar="NAME", required=True)
    for name, benchmark in BENCHMARKS.items():
        options = names.add_parser(
            name, help=benchmark.summary, formatter_class=argparse.ArgumentDefaultsHelpFormatter
        )
        options.add_argument(
            "--threads",
            type=positive,
            nargs="+",
            default=list(benchmark.default_threads),
            help="the lowest ratio counts",
        )
        options.add_argument("--rounds", type=positive, default=3, help="runs of each side")
        options.add_argument(
            "--retune", action="store_true", help="ignore the peer's stored settings and times"
        )
        benchmark.add_options(options)
    for name, check in CHECKS.items():
        names.add_parser(name, help=check.__doc__)
    for name, summary in TABLES.items():
        table = names.add_parser(name, help=summary)
        table.add_argument("--rounds", type=positive, default=3, help="runs of each side")
        if name == "all":
            table.add_argument("--marian", metavar="FOLDER", help="the model for marian-translate")
    return parser.parse_args(words)


if __name__ == "__main__":
    parse_arguments()
