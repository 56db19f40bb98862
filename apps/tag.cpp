#include "apps/program.h"
#include "onmt/commands/tag_file.h"

int main(int argc, char** argv) {
  return onmt::run_program<onmt::TagOptions>(
      {.name = "onmt-tag",
       .summary = "Gives every token exactly one tag, and writes them in the form of the input.",
       .example = "onmt-tag -model tagger -src test.conllu -output tagged.conllu",
       .main_options = "output given output_trees gpuid threads"},
      argc, argv, onmt::tag_file);
}
