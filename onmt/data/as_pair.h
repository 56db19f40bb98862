#pragma once

#include "onmt/data/corpus.h"
#include "onmt/text/codec.h"

namespace onmt {

// The result refers to both texts, and copies nothing.
inline TokenPair as_pair(const EncodedText& source, const EncodedText& target) {
  return {.source = source.ids,
          .target = target.ids,
          .source_features = source.features,
          .target_features = target.features,
          .frames = source.frames};
}

}  // namespace onmt
