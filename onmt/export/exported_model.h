// One of our translation models, as the exporters see it: in fp32, with any adapters merged, and
// with its tokens numbered as the other toolkit will know them.
#pragma once

#include "onmt/data/side.h"
#include "onmt/import/families.h"
#include "onmt/models/model_file.h"

namespace onmt {

// One side's tokens, by their ids in the export.
struct ExportedTokens {
  std::vector<std::string> names;
  std::vector<Index> rows;  // Our id of each.
  Index first_new = 0;      // The tokens from here to `end_of_new` were added by fine-tuning.
  Index end_of_new = 0;

  Index id_of(TokenId ours) const { return std::ranges::find(rows, ours) - rows.begin(); }
};

// What an imported model keeps of its transformers folder.
struct Origin {
  std::string name;
  bool is_retrained;  // Whether its own weights have changed since, and not just adapters.
  std::map<std::string, std::string> files;
};

class ExportedModel {
 public:
  explicit ExportedModel(const std::string& name);

  const ModelFile& file() const { return file_; }
  const Architecture& architecture() const { return architecture_; }
  const Codec& codec(Side side) const { return codecs_[side]; }
  // Absent for our own models, and once fine-tuning has replaced the vocabulary.
  const std::optional<Origin>& origin() const { return origin_; }
  const ExportedTokens& tokens(Side side) const { return tokens_[side]; }

  bool has_new_tokens() const {
    return std::ranges::any_of(
        tokens_, [](const ExportedTokens& own) { return own.end_of_new > own.first_new; });
  }

  const Weights& weights() const { return weights_; }
  const Weights& adapters() const { return adapters_; }
  // With a row for each of our ids. The bias is a column, and rules out what search never writes.
  WordTables word_tables() const;
  // What is added to the embeddings at each position, from the first token's on.
  Weight position_table(const std::string& stack) const;

  // Throws unless the model is all Transformer, and reads and writes plain tokens.
  void expect_plain_transformer(std::string_view format) const;
  // The error for a model that `format` cannot hold.
  InputError refusal(std::string_view format, std::string_view what,
                     std::string_view remedy = "") const;

 private:
  void read_weights();
  bool read_origin();

  ModelFile file_;
  Architecture architecture_;
  BySide<Codec> codecs_;
  std::optional<Origin> origin_;
  BySide<ExportedTokens> tokens_;
  Weights weights_;
  Weights adapters_;
};

// A logit with this bias is never chosen.
inline constexpr float kBannedBias = -1e4;

}  // namespace onmt
