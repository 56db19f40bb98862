// A ProcessGroup whose workers are threads of this process.
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/parallel/workers.h"

namespace onmt {
namespace {

// A worker that waits inside the GPU driver for one that has failed cannot be woken.
constexpr std::chrono::seconds kGraceAfterFailure(10);

struct SharedState {
  explicit SharedState(Index size) : offered(size), progress(size) {}

  std::mutex mutex;
  std::condition_variable changed;
  std::vector<std::string> offered;
  std::vector<std::string> gathered;
  Index arrived = 0;
  Index round = 0;
  Index finished = 0;
  std::exception_ptr failure;
  Index failed_rank = 0;
  std::vector<std::atomic<Index>> progress;
};

class ThreadGroup final : public ProcessGroup {
 public:
  ThreadGroup(SharedState& state, Index rank) : state_(state), rank_(rank) {}

  Place place() const override {
    const Index size = std::ssize(state_.progress);
    return {rank_, size, rank_, size};
  }

  std::vector<std::string> gather(std::string_view own) override {
    SharedState& state = state_;
    std::unique_lock lock(state.mutex);
    state.offered[rank_] = own;
    const Index round = state.round;
    ++state.arrived;
    if (state.arrived == place().size) {
      state.gathered = state.offered;
      state.arrived = 0;
      ++state.round;
      state.changed.notify_all();
    }
    state.changed.wait(lock, [&] { return state.round != round || state.failure; });
    if (state.round == round) throw Error("Rank {} has failed.", state.failed_rank);
    return state.gathered;
  }

  void note_failure() override {
    const std::lock_guard lock(state_.mutex);
    if (state_.failure) return;
    state_.failure = std::current_exception();
    state_.failed_rank = rank_;
    state_.changed.notify_all();
  }

  std::atomic<Index>& progress() override { return state_.progress[rank_]; }

  std::vector<std::optional<Index>> poll_progress() override {
    std::vector<std::optional<Index>> progress_by_rank(place().size);
    for (std::size_t rank = 0; rank < progress_by_rank.size(); ++rank)
      progress_by_rank[rank] = state_.progress[rank].load();
    return progress_by_rank;
  }

 private:
  SharedState& state_;
  Index rank_;
};

void run_rank(SharedState& state, Index rank, FunctionRef<void(ProcessGroup&)> work) {
  std::optional<std::string> own_failure;
  ThreadGroup group(state, rank);
  try {
    work(group);
  } catch (const std::exception& error) {
    group.note_failure();
    own_failure = error.what();
  }
  std::unique_lock lock(state.mutex);
  if (state.failed_rank != rank) own_failure.reset();
  ++state.finished;
  state.changed.notify_all();
  const auto all_have_finished = [&] { return state.finished == std::ssize(state.progress); };
  if (own_failure && !state.changed.wait_for(lock, kGraceAfterFailure, all_have_finished)) {
    log::write(log::Level::error, *own_failure);
    std::_Exit(1);
  }
}

}  // namespace

void run_thread_group(Index size, FunctionRef<void(ProcessGroup&)> work) {
  SharedState state(size);
  {
    std::vector<std::jthread> threads;
    for (Index rank = 1; rank < size; ++rank)
      threads.emplace_back([&, rank] { run_rank(state, rank, work); });
    run_rank(state, 0, work);
  }
  if (!state.failure) return;
  if (size > 1) log::set_worker_logging({.rank = state.failed_rank});
  std::rethrow_exception(state.failure);
}

}  // namespace onmt
