#include "onmt/train/train_options.h"

namespace onmt {

void Recipe::describe(OptionSet& v) {
  v.group("Training");
  v("end_epoch", end_epoch,
    "The last epoch: the recipe's, or else 13, unless -train_steps is given. 0 sets no limit.",
    between(0, 1e9))
      .alias("epochs");
  v("train_steps", train_steps, "Stop after this many updates; 0 sets no limit.", at_least(0));
  v("accum_count", accum_count, "Batches that each worker adds to one update.", between(1, 1e6));
  v("seed", seed, "Decides the initial weights, the order of the data, and dropout.");
  v("param_init", param_init, "Initial weights are uniform within this range; 0 uses Glorot's.",
    at_least(0));
  v("save_every", save_every, "Updates between checkpoints within an epoch; 0 saves none.",
    at_least(0));
  v("save_every_epochs", save_every_epochs, "Epochs between _epoch checkpoint files; 0 saves none.",
    at_least(0));
  v("keep_checkpoint", keep_checkpoint,
    "Keep this many of the latest epoch files, and the best; -1 keeps all.", at_least(-1));
  v("report_every", report_every, "Updates between progress lines.", at_least(1));
  loader.describe(v);
  traits.describe(v);
  optimizer.describe(v);
  average.describe(v);
  schedule.describe(v);
  validation.describe(v);
}

void TrainOptions::describe(OptionSet& v) {
  v.group("Files");
  v("data", data, "What onmt-preprocess wrote: X-train.onmt, or just X. Several are mixed.")
      .required();
  v("save_model", save_model, "The prefix of the model files.").required();
  v("train_from", train_from, "Fine-tune: start from this model's architecture and weights.")
      .model();
  v("continue", continues,
    "Restore the options, optimiser and data position of the -train_from file.")
      .needs("-train_from", [this] { return !train_from.empty(); });
  v("update_vocab", update_vocab,
    "Add the data's new words or subwords to the -train_from model's vocabularies, or replace the "
    "vocabularies. By default a subword model gains only new characters and tags.",
    Choices<VocabularyUpdate>{{"none", VocabularyUpdate::none},
                              {"merge", VocabularyUpdate::merge},
                              {"replace", VocabularyUpdate::replace}})
      .as_switch("merge")
      .needs("-train_from", [this] { return !train_from.empty(); });
  v("start_epoch", start_epoch, "The number of the first epoch.", between(1, 1e9));
  v("start_iteration", start_iteration, "The update at which the first epoch starts.",
    between(1, 1e9));
  v("overwrite", overwrite, "Replace the files of an earlier run with this -save_model.");
  const auto began_as_new_model = [this] {
    return train_from.empty() || (continues && (auto_resume || replay_update > 0));
  };
  v.group("Word vectors");
  v("pre_word_vecs_enc", pre_word_vecs_enc,
    "Start the source embeddings from this GloVe, word2vec or fastText file.")
      .needs("a new model (no -train_from)", began_as_new_model);
  v("pre_word_vecs_dec", pre_word_vecs_dec,
    "Start the target embeddings from this GloVe, word2vec or fastText file.")
      .needs("a new model (no -train_from)", began_as_new_model);

  v.group("Long runs");
  v("auto_resume", auto_resume,
    "Resume from the checkpoint of -save_model if there is one, so that the command is safe to "
    "repeat.");
  v("time_limit", time_limit,
    "Validate, save and exit within this time: seconds, or [D-]HH:MM:SS. Without -auto_resume, a "
    "recipe that onmt chooses is fitted to it.");
  v("max_memory", max_memory, "Most memory for each worker on its device, such as 800M or 5.5G.");
  v("dry_run", dry_run, "Print the memory plan, and stop.");
  v("max_rollbacks", max_rollbacks,
    "On divergence, go back to the last checkpoint at half the rate, up to this many times.",
    between(0, 1000));
  v("replay_update", replay_update,
    "Train up to this update without saving, and run it on the CPU too, to tell a bad kernel from "
    "a bad rate.",
    at_least(0));
  v("worker_timeout", worker_timeout,
    "With several workers, end the job after this many seconds without progress.", above(0));
  reading.describe(v);
  report.describe(v);
  architecture.describe(v);
  recipe.describe(v);
  decoding.describe(v);
  device.describe(v);
  device.describe_graphs(v);
}

}  // namespace onmt
