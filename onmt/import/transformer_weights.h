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
    std::string feed_forward;  // Starts the names of the feed-forward network's modules.
    // Full names. Each is used only if the architecture has that part.
    std::string last_norm;
    std::string embedding_norm;
    std::string positions;  // Learned ones, or the score bias.
  };

  Stack encoder;
  Stack decoder;
  std::string query, key, value, output;  // The projections inside an attention module.
  std::string expansion, gate, contraction, feed_forward_norm;
};

// One of their modules, and the rows that it has in one of ours. We fuse an attention's
// projections, so several of theirs can be parts of one of ours.
struct ModuleLink {
  enum class Kind { projection, norm, table };

  Kind kind;
  std::string theirs;
  std::string ours;  // For a table, the parameter's whole name.
  Index rows;        // For a norm, 1.
  Index cols;
  Index part = 0;
};

// All modules but the word embeddings and the output layer.
std::vector<ModuleLink> module_links(const TransformerNames& names, const Architecture& a);

// Imports those modules. The model's architecture must be complete.
void take_transformer(StoredTensors& tensors, const TransformerNames& names, ImportedModel& model);

// Reorders the query and key projections for our rotary positions, which pair column i with i + 1.
// The imported model paired column i with i + half a head.
void pair_rotary_columns(ImportedModel& model);

}  // namespace onmt
