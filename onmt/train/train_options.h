#pragma once

#include <optional>
#include <string>

#include "onmt/device/device.h"
#include "onmt/models/model_file.h"
#include "onmt/models/vocabulary_update.h"
#include "onmt/report/run_report.h"
#include "onmt/search/decoding_options.h"
#include "onmt/train/batch_cursor.h"
#include "onmt/train/optimizer.h"
#include "onmt/train/schedule.h"
#include "onmt/train/validator.h"
#include "onmt/train/weight_average.h"

namespace onmt {

// How a model is trained. Checkpoints keep it, and -continue restores it.
struct Recipe {
  std::optional<Index> end_epoch;
  Index train_steps = 0;
  Index accum_count = 1;
  Index seed = 3435;
  double param_init = 0.1;
  Index save_every = 5000;
  Index save_every_epochs = 1;
  Index keep_checkpoint = -1;
  Index report_every = 50;
  LoaderOptions loader;
  TrainingTraits traits;
  OptimizerOptions optimizer;
  AverageOptions average;
  ScheduleOptions schedule;
  ValidationOptions validation;

  void describe(OptionSet& v);

  // The number of weight-sized buffers besides the weights and their gradients.
  Index extra_copies() const { return optimizer.moments() + (average.average_decay > 0 ? 1 : 0); }

  // 0 if there is no limit.
  Index last_epoch() const { return end_epoch.value_or(train_steps > 0 ? 0 : 13); }
};

struct TrainOptions {
  std::vector<std::string> data;
  std::string save_model;
  std::string train_from;
  bool continues = false;
  bool overwrite = false;
  VocabularyUpdate update_vocab = VocabularyUpdate::none;
  std::string pre_word_vecs_enc;
  std::string pre_word_vecs_dec;
  ReadOptions reading;
  Index start_epoch = 1;
  Index start_iteration = 1;
  bool auto_resume = false;
  std::string time_limit;
  std::string max_memory;
  bool dry_run = false;
  Index max_rollbacks = 0;
  Index replay_update = 0;
  double worker_timeout = 900;
  ReportOptions report;
  Architecture architecture;
  Recipe recipe;
  DecodingOptions decoding;
  DeviceOptions device{.precision = Precision::automatic};

  void describe(OptionSet& v);
};

}  // namespace onmt
