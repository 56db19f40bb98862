// Each target gives any bytes to some of our parsers. They must answer with a result or an
// InputError.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace onmt::testing {

// By name, which is also that of its folder in inputs/.
const std::map<std::string, void (*)(std::string_view bytes)>& fuzz_targets();

}  // namespace onmt::testing
