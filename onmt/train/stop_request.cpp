#include "onmt/train/stop_request.h"

#include <algorithm>
#include <atomic>
#include <cstdio>

#include "onmt/base/caller_stop.h"
#include "onmt/base/error.h"

namespace onmt {
namespace {

// In the order of StopCause.
constexpr std::array kSignals = {SIGTERM, SIGINT, SIGUSR1, SIGHUP, SIGUSR2, SIGXCPU};

std::atomic<int> received;

double parse_seconds(const std::string& text) {
  unsigned days = 0;
  unsigned hours = 0;
  unsigned minutes = 0;
  double seconds = 0;
  int used = 0;
  const auto is_whole = [&](int fields, int wanted) {
    return fields == wanted && used == std::ssize(text);
  };
  if (text.find_first_not_of("0123456789.:-") == std::string::npos && text[0] != '-') {
    if (is_whole(std::sscanf(text.c_str(), "%9u-%9u:%9u:%lf%n", &days, &hours, &minutes, &seconds,
                             &used),
                 4))
      return ((days * 24.0 + hours) * 60 + minutes) * 60 + seconds;
    if (is_whole(std::sscanf(text.c_str(), "%9u:%9u:%lf%n", &hours, &minutes, &seconds, &used), 3))
      return (hours * 60.0 + minutes) * 60 + seconds;
    if (is_whole(std::sscanf(text.c_str(), "%lf%n", &seconds, &used), 1)) return seconds;
  }
  throw InputError("-time_limit needs seconds, HH:MM:SS or D-HH:MM:SS, not '{}'.", text);
}

}  // namespace

StopRequest::StopRequest(const std::string& time_limit) : caller_(CallerStop::current()) {
  if (!time_limit.empty()) limit_ = parse_seconds(time_limit);
  if (caller_ != nullptr) return;
  received = 0;
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    struct sigaction action{};
    action.sa_handler = [](int signal) { received = signal; };
    action.sa_flags = int(SA_RESTART | (kSignals[i] == SIGINT ? SA_RESETHAND : 0));
    sigaction(kSignals[i], nullptr, &saved_[i]);
    if (kSignals[i] != SIGHUP || saved_[i].sa_handler != SIG_IGN)
      sigaction(kSignals[i], &action, nullptr);
  }
}

StopRequest::~StopRequest() {
  if (caller_ != nullptr) return;
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &saved_[i], nullptr);
}

std::optional<StopCause> StopRequest::cause(std::optional<double> seconds_to_finish) const {
  if (caller_ != nullptr && caller_->is_requested()) return StopCause::sigint;
  if (const int signal = received)
    return StopCause(std::ranges::find(kSignals, signal) - kSignals.begin());
  if (!limit_) return std::nullopt;
  const double margin =
      seconds_to_finish ? 2 * *seconds_to_finish + 0.01 * *limit_ : std::min(0.2 * *limit_, 900.0);
  return seconds() + margin >= *limit_ ? std::optional(StopCause::time_limit) : std::nullopt;
}

int signal_of(StopCause cause) { return kSignals.at(int(cause)); }

std::string_view name_of(StopCause cause) {
  return std::array{"SIGTERM", "SIGINT", "SIGUSR1", "SIGHUP", "SIGUSR2", "SIGXCPU", "-time_limit"}
      .at(int(cause));
}

}  // namespace onmt
