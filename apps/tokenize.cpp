#include "apps/opennmt_flags.h"
#include "apps/program.h"
#include "onmt/commands/tokenize_file.h"

int main(int argc, char** argv) {
  return onmt::run_program<onmt::TokenizeOptions>(
      {.name = "onmt-tokenize",
       .summary = "Splits text as OpenNMT does, undoes that, or learns subwords.",
       .example = "onmt-tokenize -mode aggressive -joiner_annotate < train.de > train.tok.de",
       .main_options = "input output detokenize save_bpe",
       .translate_flags = onmt::translate_tokenize_flags},
      argc, argv, onmt::tokenize_file);
}
