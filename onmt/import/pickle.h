// Python's pickles, protocols 2 to 5, read as data. Where Python would import a name and call it,
// this only notes the name and the arguments. Nothing here recurses, so depth costs no stack.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/error.h"

namespace onmt {

// A Python value. References between values may form cycles.
struct PickleValue {
  enum class Kind { none, boolean, integer, real, text, list, dictionary, name, call, reference };

  Kind kind = Kind::none;
  double number = 0;      // A double is exact for any size or offset in a file.
  std::string_view text;  // For a name or a call, the name without its module.
  // A list, tuple or set; or keys and values in turn.
  std::vector<const PickleValue*> items;
  const PickleValue* arguments = nullptr;  // A call's arguments, or a persistent id.
  const PickleValue* state = nullptr;      // The attributes of what a call made.

  bool is_none() const { return kind == Kind::none; }
  // Both lookups give None for a missing entry. A key may also name an attribute, and a position
  // may also be that of a call's argument.
  const PickleValue& operator[](std::string_view key) const;
  const PickleValue& at(std::size_t position) const;
  // The value as a size, or -1 if it is not a non-negative integer.
  std::int64_t count() const;
  // Text as it is, and the rest roughly as Python prints it.
  std::string to_string() const;
};

// Reads pickles and owns their values. The values' text points into the bytes that were read.
class Pickles {
 public:
  // `path` is for error messages.
  explicit Pickles(std::string path) : path_(std::move(path)) {}

  // Takes one pickle off the front of `bytes`.
  const PickleValue& read(std::string_view& bytes);
  const std::deque<PickleValue>& values() const { return values_; }

 private:
  std::string path_;
  std::deque<PickleValue> values_;
};

InputError damaged_checkpoint(std::string_view path, std::string_view cause);

}  // namespace onmt
