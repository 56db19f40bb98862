#include "cuda/local_ranks.h"

#include <chrono>
#include <map>

namespace onmt::cuda {

std::shared_ptr<LocalRanks> LocalRanks::join(const std::string& communicator_id) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<LocalRanks>> by_id;
  const std::lock_guard lock(mutex);
  std::shared_ptr<LocalRanks> ranks = by_id[communicator_id].lock();
  if (!ranks) by_id[communicator_id] = ranks = std::make_shared<LocalRanks>();
  ++ranks->count_;
  return ranks;
}

void LocalRanks::wait_for_all(const std::function<void()>& check_health) {
  std::unique_lock lock(mutex_);
  const long round = round_;
  if (++waiting_ == count_) {
    waiting_ = 0;
    ++round_;
    changed_.notify_all();
  }
  while (!changed_.wait_for(lock, std::chrono::milliseconds(10), [&] { return round_ != round; })) {
    lock.unlock();
    check_health();
    lock.lock();
  }
}

void LocalRanks::fail(const std::string& cause) {
  const std::lock_guard lock(mutex_);
  if (failure_.empty()) failure_ = cause;
}

std::string LocalRanks::failure() {
  const std::lock_guard lock(mutex_);
  return failure_;
}

}  // namespace onmt::cuda
