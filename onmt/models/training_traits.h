#pragma once

#include <map>
#include "onmt/models/model_options.h"

namespace onmt {

// The model's options that matter only in training, and may change between runs.
struct TrainingTraits {
  enum class DropoutType { naive, variational };
  enum class Fix { none, all, pretrained };

  double dropout = 0.3;
  bool dropout_input = false;
  DropoutType dropout_type = DropoutType::naive;
  double dropout_words = 0;
  double attention_dropout = 0;
  double activation_dropout = 0;
  double token_cutoff = 0;
  double label_smoothing = 0;
  double consistency = 0;
  double tree_noise = 0;
  double rnn_grad_clip = 0;
  bool recompute = false;
  Index bptt = 0;
  double sampled_gradient = 0;
  Index sample_vocab = 0;
  Fix fix_word_vecs_enc = Fix::none;
  Fix fix_word_vecs_dec = Fix::none;
  std::vector<std::string> freeze;
  // Not options: the columns that -fix_word_vecs_* freeze, set once the vector files are read.
  Index frozen_source_columns = 0;
  Index frozen_target_columns = 0;
  // Not an option: the matrices that are frozen but for the rows of new tokens, by their names.
  struct NewRows {
    Index first_row;
    float scale;
  };
  std::map<std::string, NewRows> new_rows;

  bool is_variational() const { return dropout_type == DropoutType::variational; }

  void describe(OptionSet& v);
  // Refuses what the architecture does not allow, or would ignore.
  void check(const Architecture& a) const;
};

}  // namespace onmt
