// Detects a stalled or dead worker.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "onmt/base/log.h"
#include "onmt/base/stopwatch.h"
#include "onmt/parallel/launcher.h"
#include "onmt/parallel/workers.h"

namespace onmt {
namespace {

constexpr int kShutdownSeconds = 15;

std::string describe_stall(const std::vector<std::optional<Index>>& progress_by_rank) {
  const auto furthest = std::ranges::max(progress_by_rank);
  std::vector<std::string> findings;
  for (std::size_t rank = 0; rank < progress_by_rank.size(); ++rank)
    if (progress_by_rank[rank] != furthest)
      findings.push_back(fmt::format("rank {} {}", rank,
                                     progress_by_rank[rank] ? "has stalled" : "does not answer"));
  if (findings.empty()) return "all ranks answer, so the link between them or a GPU has stalled";
  return fmt::to_string(fmt::join(findings, ", "));
}

void watch(const std::stop_token& stop, ProcessGroup& group, double seconds) {
  log::set_worker_logging({.rank = group.place().rank});
  Index seen = -1;
  for (Stopwatch idle; !stop.stop_requested();) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    group.answer_polls();
    if (const Index now = group.progress(); now != seen) {
      seen = now;
      idle = {};
    }
    if (idle.seconds() < seconds) continue;
    give_mpirun_a_deadline(kShutdownSeconds);
    log::write(
        log::Level::error,
        fmt::format(
            "Nothing has moved for {} s: {}. The saved files are whole, and -auto_resume carries "
            "on from them. If steps or saves really take so long, raise -worker_timeout.",
            seconds, describe_stall(group.poll_progress())));
    std::_Exit(1);
  }
}

}  // namespace

std::jthread start_watchdog(ProcessGroup& group, double seconds) {
  return group.place().size > 1 ? std::jthread(watch, std::ref(group), seconds) : std::jthread();
}

}  // namespace onmt
