// The two encodings of HTML forms.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace onmt::serve {

using Form = std::vector<std::pair<std::string, std::string>>;  // Names and values, as bytes.

Form parse_urlencoded(std::string_view text);
Form parse_multipart(std::string_view body, std::string_view content_type);

}  // namespace onmt::serve
