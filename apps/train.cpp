#include "onmt/train/train.h"

#include <csignal>

#include "apps/opennmt_flags.h"
#include "apps/program.h"

int main(int argc, char** argv) {
  // A run should outlive whatever was reading its log.
  std::signal(SIGPIPE, SIG_IGN);
  return onmt::run_program<onmt::TrainOptions>(
      {.name = "onmt-train",
       .summary =
           "Trains a translation model, a tagger or a language model on a prepared data set.",
       .example = "onmt-train -data demo -save_model model",
       .main_options = "config train_from lora_rank time_limit end_epoch auto_resume gpuid threads",
       .translate_flags = onmt::translate_train_flags},
      argc, argv, onmt::train);
}
