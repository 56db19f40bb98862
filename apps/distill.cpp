#include "onmt/distill/distill.h"

#include <csignal>

#include "apps/program.h"

int main(int argc, char** argv) {
  // A run should outlive whatever was reading its log.
  std::signal(SIGPIPE, SIG_IGN);
  return onmt::run_program<onmt::DistillOptions>(
      {.name = "onmt-distill",
       .summary = "Trains a small, fast student on a teacher's translations of your text.",
       .example = "onmt-distill -teacher model -src text.de -save_model student",
       .main_options = "valid_src valid_tgt src_lang tgt_lang config gpuid threads"},
      argc, argv, onmt::distill);
}
