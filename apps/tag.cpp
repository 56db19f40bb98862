#include "apps/program.h"
#include "onmt/commands/tag_file.h"

int main(int argc, char** argv) {
  return onmt::run_program<onmt::TagOptions>(
      {.name = "onmt-tag",
       .summary = "Gives every token exactly one tag, and writes them in the form of the input.",
       .example = "onmt-tag -model tagger -src test.conllu -output tagged.conllu"},
      argc, argv, onmt::tag_file);
}
