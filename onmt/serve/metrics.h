#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "onmt/base/index.h"

namespace onmt::serve {

// The counters behind /metrics. Any thread may update them.
class Metrics {
 public:
  void count_reply(int status);
  void count_translation(double seconds);
  std::string as_prometheus_text() const;

  std::atomic<Index> connections = 0;
  std::atomic<Index> queued_tokens = 0;
  std::atomic<Index> sentences = 0;
  std::atomic<Index> target_tokens = 0;
  std::atomic<Index> cancelled_requests = 0;
  std::atomic<Index> search_failures = 0;
  std::atomic<Index> reloads = 0;
  std::atomic<Index> failed_reloads = 0;

 private:
  static constexpr std::array kBounds = {0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                         0.5,   1.,   2.5,   10.,  60.};

  mutable std::mutex mutex_;
  std::map<int, Index> replies_;
  std::array<Index, kBounds.size() + 1> durations_{};
  double seconds_ = 0;
};

}  // namespace onmt::serve
