#pragma once

#include <initializer_list>

#include "onmt/import/pickle.h"

namespace onmt {

// The options that OpenNMT-py trained a checkpoint with.
class CheckpointOptions {
 public:
  using Words = std::initializer_list<std::string_view>;

  CheckpointOptions(std::string path, const PickleValue& options)
      : path_(std::move(path)), options_(options) {}

  const std::string& path() const { return path_; }
  const PickleValue& operator[](std::string_view name) const { return options_[name]; }

  // The place of its value among `known`. An absent option has the first, and another is refused.
  std::size_t choice(std::string_view name, Words known) const;
  // Refuses any that is more than None, False, 0 or an empty list.
  void refuse_any(Words names) const;

 private:
  std::string path_;
  const PickleValue& options_;
};

}  // namespace onmt
