#include "onmt/parallel/thread_group.h"

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "onmt/base/error.h"
#include "onmt/base/log.h"

namespace onmt {
namespace {

// A worker that waits inside the GPU driver for one that has failed cannot be woken.
constexpr std::chrono::seconds kGraceAfterFailure(10);

struct Meeting {
  explicit Meeting(Index size) : offered(size), progress(size) {}

  std::mutex mutex;
  std::condition_variable changed;
  std::vector<std::string> offered;
  std::vector<std::string> gathered;
  Index arrived = 0;
  Index round = 0;
  Index departed = 0;
  std::exception_ptr failure;
  Index failed_rank = 0;
  std::vector<std::atomic<Index>> progress;
};

class Member final : public ProcessGroup {
 public:
  Member(Meeting& meeting, Index rank) : meeting_(meeting), rank_(rank) {}

  Place place() const override {
    const Index size = std::ssize(meeting_.progress);
    return {rank_, size, rank_, size};
  }

  std::vector<std::string> gather(std::string_view own) override {
    Meeting& m = meeting_;
    std::unique_lock lock(m.mutex);
    m.offered[rank_] = own;
    const Index round = m.round;
    if (++m.arrived == place().size) {
      m.gathered = m.offered;
      m.arrived = 0;
      ++m.round;
      m.changed.notify_all();
    }
    m.changed.wait(lock, [&] { return m.round != round || m.failure; });
    if (m.round == round) throw Error("Rank {} has failed.", m.failed_rank);
    return m.gathered;
  }

  std::atomic<Index>& progress() override { return meeting_.progress[rank_]; }

  std::vector<std::optional<Index>> call_roll() override {
    std::vector<std::optional<Index>> roll(place().size);
    for (std::size_t rank = 0; rank < roll.size(); ++rank)
      roll[rank] = meeting_.progress[rank].load();
    return roll;
  }

 private:
  Meeting& meeting_;
  Index rank_;
};

void take_part(Meeting& m, Index rank, FunctionRef<void(ProcessGroup&)> work) {
  std::optional<std::string> own_failure;
  try {
    Member member(m, rank);
    work(member);
  } catch (const std::exception& error) {
    const std::lock_guard lock(m.mutex);
    if (!m.failure) {
      m.failure = std::current_exception();
      m.failed_rank = rank;
      own_failure = error.what();
    }
  }
  std::unique_lock lock(m.mutex);
  ++m.departed;
  m.changed.notify_all();
  const auto all_have_left = [&] { return m.departed == std::ssize(m.progress); };
  if (own_failure && !m.changed.wait_for(lock, kGraceAfterFailure, all_have_left)) {
    log::write(log::Level::error, *own_failure);
    std::_Exit(1);
  }
}

}  // namespace

void run_thread_group(Index size, FunctionRef<void(ProcessGroup&)> work) {
  Meeting meeting(size);
  {
    std::vector<std::jthread> threads;
    for (Index rank = 1; rank < size; ++rank)
      threads.emplace_back([&, rank] { take_part(meeting, rank, work); });
    take_part(meeting, 0, work);
  }
  if (!meeting.failure) return;
  if (size > 1) log::set_worker_logging({.rank = meeting.failed_rank});
  std::rethrow_exception(meeting.failure);
}

}  // namespace onmt
