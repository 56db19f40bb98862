#pragma once

#include <memory>
#include <optional>

#include "onmt/data/corpus.h"
#include "onmt/layers/char_encoder.h"
#include "onmt/models/training_traits.h"
#include "onmt/text/codec.h"

namespace onmt {

struct SourceInput {
  PyramidLevels levels;
  std::vector<Lookup> words;
  Floats frames;
  CharEncoderInput characters;

  const Sequences& sequences() const { return levels[0]; }
};

// The source side of a translation model or a tagger: input vectors and an encoder. A token's
// vector is a frame from the data (such as audio features), or else the embeddings of the word, its
// features and its characters.
class SourceNetwork {
 public:
  // `shared_words` is the target's table, or null.
  SourceNetwork(ParameterStore& store, const Architecture& a, const TrainingTraits& traits,
                const Codec& codec, const Parameter* shared_words);

  const Parameter* words() const { return embedding_ ? &embedding_->words() : nullptr; }
  const Encoder& encoder() const { return *encoder_; }

  // Selects the embedding rows that get gradients. The ids for a shared table are returned instead,
  // for the target side to select.
  std::vector<TokenId> select_embedding_rows(Backend& backend,
                                             std::span<const TokenPair> pairs) const;

  // No source may be empty. With -src_eos, each takes one more position than it has tokens.
  SourceInput prepare(Context& ctx, std::span<const TokenPair> pairs) const;
  Var embed(Context& ctx, const SourceInput& source) const;
  Encoded operator()(Context& ctx, const SourceInput& source) const {
    return encoder()(ctx, embed(ctx, source), source.levels);
  }

 private:
  std::vector<Lookup> prepare_words(Context& ctx, std::span<const TokenPair> pairs,
                                    const Sequences& sequences) const;
  Floats prepare_frames(Context& ctx, std::span<const TokenPair> pairs,
                        const Sequences& sequences) const;

  Index frame_size_;
  bool shares_words_;
  bool appends_end_;
  float word_dropout_;
  float cutoff_;
  std::optional<Embedding> embedding_;
  std::optional<CharEncoder> char_encoder_;
  DropoutSite dropout_;
  std::unique_ptr<Encoder> encoder_;
};

// Sorts the ids and removes duplicates.
std::vector<TokenId> distinct(std::vector<TokenId> ids);

}  // namespace onmt
