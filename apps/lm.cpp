#include "apps/program.h"
#include "onmt/commands/language_file.h"

int main(int argc, char** argv) {
  return onmt::run_program<onmt::LanguageOptions>(
      {.name = "onmt-lm",
       .summary = "Scores or continues lines of text with a language model.",
       .example = "onmt-lm score -model lm -src test.txt -output -",
       .main_options = "src output gpuid threads"},
      argc, argv, onmt::run_language_model);
}
