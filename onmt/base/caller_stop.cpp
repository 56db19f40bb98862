#include "onmt/base/caller_stop.h"

#include <chrono>
#include <csignal>
#include <future>
#include <thread>
#include <utility>

#include "onmt/base/error.h"

namespace onmt {
namespace {

thread_local const CallerStop* innermost_stop = nullptr;

}  // namespace

CallerStop::CallerStop(std::stop_token token)
    : token_(std::move(token)), outer_(std::exchange(innermost_stop, this)) {}

CallerStop::~CallerStop() { innermost_stop = outer_; }

const CallerStop* CallerStop::current() { return innermost_stop; }

void throw_if_stopped(const CallerStop* stop) {
  if (stop != nullptr && stop->is_requested()) throw Interrupted(SIGINT, "Stopped on request.");
}

void run_unless_stopped(const CallerStop* stop, std::function<void()> job,
                        const std::function<void()>& meanwhile) {
  std::packaged_task<void()> task(std::move(job));
  std::future<void> done = task.get_future();
  std::thread worker(std::move(task));
  try {
    while (done.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
      throw_if_stopped(stop);
      meanwhile();
    }
  } catch (...) {
    worker.detach();
    throw;
  }
  worker.join();
  done.get();
}

}  // namespace onmt
