// Maps the tensors of another toolkit's Transformer to our names, and to our order of columns.
#pragma once

#include "onmt/import/imported_model.h"

namespace onmt {

// Another toolkit's module names. A tensor's name adds ".weight" or ".bias".
struct TransformerNames {
  struct Attention {
    std::string module;
    std::string norm;
  };
  struct Stack {
    std::string layers;  // The prefix before a layer's number.
    Attention self;
    Attention source;
    std::string last_norm;  // The full name. Empty with post-norm.
  };

  Stack encoder;
  Stack decoder;
  std::string query, key, value, output;  // The projections inside an attention module.
  std::string expansion, contraction, feed_forward_norm;
};

// Imports both stacks and sets the model's sizes. The heads and positions must be set already.
void take_transformer(StoredTensors& tensors, const TransformerNames& names, ImportedModel& model);

// Reorders the query and key projections for our rotary positions, which pair column i with i + 1.
// The imported model paired column i with i + half a head.
void pair_rotary_columns(ImportedModel& model);

}  // namespace onmt
