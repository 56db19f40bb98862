#include "onmt/commands/preprocess_corpus.h"

#include "apps/opennmt_flags.h"
#include "apps/program.h"

int main(int argc, char** argv) {
  using namespace onmt;
  const Program program = {
      .name = "onmt-preprocess",
      .summary =
          "Turns parallel text, tagged text, plain text or vectors into a data set for onmt-train.",
      .example =
          "onmt-preprocess -train_src train.de -train_tgt train.en -valid_src valid.de "
          "-valid_tgt valid.en -save_data demo",
      .main_options =
          "train_src train_tgt valid_src valid_tgt train vocab_from subword subword_size "
          "seq_length",
      .translate_flags = translate_preprocess_flags};
  return run_program<PreprocessCorpusOptions>(program, argc, argv, preprocess_corpus);
}
