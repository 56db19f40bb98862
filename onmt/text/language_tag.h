// The ">>fr<<" by which a MarianMT model with several target languages is told which to write.
#pragma once

#include <string>
#include <string_view>

#include "onmt/text/codec.h"

namespace onmt {

// The tag that a text starts with, if the tokenizer reads such things. Otherwise empty.
std::string_view language_tag_in(std::string_view text, const Tokenizer& tokenizer);

// A message that names the tags which the model has instead.
std::string unknown_language_tag(std::string_view tag, const Codec& source);

}  // namespace onmt
