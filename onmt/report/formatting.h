// Text and numbers, for people to read.
#pragma once

#include <string>
#include <string_view>

#include "onmt/base/in_words.h"
#include "onmt/base/index.h"

namespace onmt {

// Safe between HTML tags and inside a quoted attribute.
std::string as_html(std::string_view text);
// as_html inside <bdi>, so that right-to-left text cannot reorder the text around it.
std::string as_isolated_html(std::string_view text);
// At most about a thousand bytes, cut between characters.
std::string shortened(std::string_view text);

// "2030-01-31 14:05 CET".
std::string as_local_time(Index unix_seconds);
// "1,234,567".
std::string as_count(Index count);
// Four digits at most: "0.002", "7.19", "12.5k", "3M".
std::string as_short_number(double value);

}  // namespace onmt
