// The ">>fr<<" by which a model with several target languages is told which to write.
#pragma once

#include <string>
#include <string_view>

#include "onmt/text/codec.h"

namespace onmt {

// The ">>fr<<", "<2fr>" or "__fr__" that a text starts with, whatever the model. Otherwise empty.
std::string_view leading_tag(std::string_view text);

// "fr" for ">>fr<<". Empty for a tag that names no language.
std::string language_of_tag(std::string_view tag);

// The tag that a text starts with, if the tokenizer reads such things. Otherwise empty.
std::string_view language_tag_in(std::string_view text, const Tokenizer& tokenizer);

// A subword codec for which those tags stay whole too. One that reads any tag is left as it is.
Codec with_tags(const Codec& codec, const std::vector<std::string>& tags);

// A message that names the tags which the model has instead.
std::string unknown_language_tag(std::string_view tag, const Codec& source);

}  // namespace onmt
