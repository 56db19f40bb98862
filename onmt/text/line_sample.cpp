#include "onmt/text/line_sample.h"

#include <algorithm>
#include <utility>

namespace onmt {

void LineSample::add(std::string_view line) {
  const std::uint64_t key = random_.next();
  ++lines_seen_;
  if (key > lowest_evicted_key_) return;

  heap_.push_back({key, lines_seen_, std::string(line)});
  std::push_heap(heap_.begin(), heap_.end());
  bytes_ += std::ssize(line);
  while (bytes_ > max_bytes_ && heap_.size() > 1) {
    std::pop_heap(heap_.begin(), heap_.end());
    lowest_evicted_key_ = heap_.back().key;
    bytes_ -= std::ssize(heap_.back().line);
    heap_.pop_back();
  }
}

std::vector<std::string> LineSample::take() {
  std::vector<Entry> entries = std::exchange(heap_, {});
  bytes_ = 0;
  std::ranges::sort(entries, {}, &Entry::position);
  std::vector<std::string> lines;
  lines.reserve(entries.size());
  for (Entry& entry : entries) lines.push_back(std::move(entry.line));
  return lines;
}

}  // namespace onmt
