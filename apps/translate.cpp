#include "apps/opennmt_flags.h"
#include "apps/program.h"
#include "onmt/commands/translate_file.h"

int main(int argc, char** argv) {
  return onmt::run_program<onmt::TranslateOptions>(
      {.name = "onmt-translate",
       .summary = "Translates text with a trained model. Output line i translates input line i.",
       .example = "onmt-translate -model model -src test.de -output test.en",
       .main_options =
           "output src_lang tgt_lang glossary translation_memory quantize beam_size gpuid",
       .translate_flags = onmt::translate_translate_flags},
      argc, argv, onmt::translate_file);
}
