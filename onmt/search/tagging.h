#pragma once

#include <span>
#include <string>
#include <vector>

#include "onmt/models/tagger.h"

namespace onmt {

// Whether the model was trained for semantic role labelling.
bool is_role_labeler(const Model& tagger);

// Returns a line for each source, with one tag per token and spaces between the tags. The scores
// come from the device, and Viterbi decoding runs on the host. Resets `ctx`.
std::vector<std::string> tag(Context& ctx, const Tagger& tagger, std::span<const TokenPair> sources,
                             Index batch_size);
// The same for encoded texts.
std::vector<std::string> tag_texts(Context& ctx, const Tagger& tagger,
                                   std::span<const EncodedText> sources, Index batch_size);

}  // namespace onmt
