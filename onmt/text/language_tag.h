// Language tags, such as ">>fr<<", which tell a multilingual model what language to write.
#pragma once

#include <string>
#include <string_view>

#include "onmt/text/codec.h"

namespace onmt {

// The ">>fr<<", "<2fr>" or "__fr__" that a text starts with, whatever the model. Otherwise empty.
std::string_view leading_tag(std::string_view text);

// The text between a tag's marks.
std::string_view name_in_tag(std::string_view tag);

// "fr" for ">>fr<<". Empty for a tag that names no language.
std::string language_of_tag(std::string_view tag);

// The tag that the text starts with, if the tokenizer keeps that tag as one token. Otherwise empty.
std::string_view language_tag_in(std::string_view text, const Tokenizer& tokenizer);

// A copy of a subword codec that also keeps `tags` whole. A codec that accepts any tag is
// unchanged.
Codec with_tags(const Codec& codec, const std::vector<std::string>& tags);

// A copy of a codec that puts `tag` before each text that has no tag.
Codec with_default_tag(const Codec& codec, const std::string& tag);

// The error message for a tag that the model lacks. It lists the model's tags.
std::string unknown_language_tag(std::string_view tag, const Codec& source);

}  // namespace onmt
