#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/random.h"

namespace onmt {

// A uniform sample of a stream of lines, bounded in bytes: each line draws a lot, and the lowest
// lots that fit are kept. At least one line is.
class LineSample {
 public:
  LineSample(Index max_bytes, Random random) : max_bytes_(max_bytes), random_(random) {}

  void add(std::string_view line);
  Index lines_seen() const { return lines_seen_; }
  // In the stream's order. Empties the sample.
  std::vector<std::string> take();

 private:
  struct Entry {
    std::uint64_t lot;
    Index position;
    std::string line;

    bool operator<(const Entry& other) const { return lot < other.lot; }
  };

  Index max_bytes_;
  Random random_;
  std::vector<Entry> heap_;
  std::uint64_t lowest_lost_ = UINT64_MAX;
  Index bytes_ = 0;
  Index lines_seen_ = 0;
};

}  // namespace onmt
