#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

namespace onmt::cuda {

// The ranks of one communicator that are threads of this process.
class LocalRanks {
 public:
  // Every rank must have joined before the first one waits.
  static std::shared_ptr<LocalRanks> join(const std::string& communicator_id);

  // A barrier. Calls `check_health` now and then, which may throw.
  void wait_for_all(const std::function<void()>& check_health);

  // The first cause stays.
  void fail(const std::string& cause);
  // Empty while no rank has failed.
  std::string failure();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int count_ = 0;
  int waiting_ = 0;
  long round_ = 0;
  std::string failure_;
};

}  // namespace onmt::cuda
