// Converts ids from one codec to another, by decoding the text and tokenizing it again.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "onmt/text/codec.h"

namespace onmt {

// Whether the text can be recovered from the codec's ids, as it can from subwords.
bool keeps_text(const Codec& codec);
// The sentence that the ids stand for, without unknown characters or an imported model's prefix and
// suffix. Requires keeps_text(codec).
std::string text_of(std::span<const TokenId> ids, const Codec& codec);

// Whether one codec's ids can be turned into another's.
bool can_recode(const Codec& from, const Codec& to);
// Appends at least one id.
void recode(std::span<const TokenId> ids, const Codec& from, const Codec& to,
            std::vector<TokenId>& out);

}  // namespace onmt
