// Maps the tensors of another toolkit's Transformer to our names, and to our order of columns.
#pragma once

#include "onmt/import/imported_model.h"

namespace onmt {

// Each is followed by ".weight" and ".bias".
struct TransformerNames {
  struct Attention {
    std::string module;
    std::string norm;
  };
  struct Stack {
    std::string layers;  // Followed by a layer's number, and then by the rest.
    Attention self;
    Attention source;
    std::string last_norm;  // Whole. Empty with post-norm.
  };

  Stack encoder;
  Stack decoder;
  std::string query, key, value, output;  // After an attention's module.
  std::string expansion, contraction, feed_forward_norm;
};

// Sets the model's sizes too. Its heads and its norm's position must be known.
void take_transformer(StoredTensors& tensors, const TransformerNames& names, ImportedModel& model);

// For rotary positions that turn column i of a head with column i + half a head, not with i + 1.
void pair_rotary_columns(ImportedModel& model);

}  // namespace onmt
