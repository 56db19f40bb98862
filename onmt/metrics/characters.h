// Text as code points. Case and white space follow Python's rules, because sacreBLEU's scores do.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace onmt::metrics {

using Text = std::u32string;
using TextView = std::u32string_view;

Text decode(std::string_view utf8, bool lowercase = false);

bool is_space(char32_t c);
TextView trim_start(TextView text);
TextView trim_end(TextView text);
std::vector<TextView> split_words(TextView text);

}  // namespace onmt::metrics
