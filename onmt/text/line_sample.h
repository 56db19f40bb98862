#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/random.h"

namespace onmt {

// A reservoir sample of lines, bounded in bytes. Each line gets a random key, and the lines with
// the lowest keys are kept, as many as fit and at least one.
class LineSample {
 public:
  LineSample(Index max_bytes, Random random) : max_bytes_(max_bytes), random_(random) {}

  void add(std::string_view line);
  Index lines_seen() const { return lines_seen_; }
  // Returns the lines in their original order, and empties the sample.
  std::vector<std::string> take();

 private:
  struct Entry {
    std::uint64_t key;
    Index position;
    std::string line;

    bool operator<(const Entry& other) const { return key < other.key; }
  };

  Index max_bytes_;
  Random random_;
  std::vector<Entry> heap_;
  std::uint64_t lowest_evicted_key_ = UINT64_MAX;
  Index bytes_ = 0;
  Index lines_seen_ = 0;
};

}  // namespace onmt
