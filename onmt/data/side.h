#pragma once

#include <array>

namespace onmt {

enum Side { kSource, kTarget };
inline constexpr std::array kSides = {kSource, kTarget};

template <class T>
using BySide = std::array<T, kSides.size()>;
inline constexpr BySide<const char*> kSideNames = {"source", "target"};

}  // namespace onmt
