#pragma once

#include <string_view>

namespace onmt {

std::string_view version();
std::string_view commit();

}  // namespace onmt
