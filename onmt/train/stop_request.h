#pragma once

#include <array>
#include <csignal>
#include <optional>
#include <string>

#include "onmt/base/stopwatch.h"

namespace onmt {

class CallerStop;

// Why a run should stop although it is not done.
enum class StopCause { sigterm, sigint, sigusr1, sighup, sigusr2, sigxcpu, time_limit };
inline constexpr int kStopCauses = int(StopCause::time_limit) + 1;

// While a StopRequest exists, the signals in StopCause ask the run to save and stop. A second
// SIGINT ends the process, and under nohup SIGHUP stays ignored. The library leaves signals alone,
// and treats its caller's request to stop as SIGINT.
class StopRequest {
 public:
  // `time_limit` is seconds or [D-]HH:MM:SS, counted from now; or empty.
  explicit StopRequest(const std::string& time_limit);
  StopRequest(const StopRequest&) = delete;
  StopRequest& operator=(const StopRequest&) = delete;
  ~StopRequest();

  // `seconds_to_finish` is how long validating and saving take. If absent, it is guessed.
  std::optional<StopCause> cause(std::optional<double> seconds_to_finish) const;
  double seconds() const { return stopwatch_.seconds(); }
  std::optional<double> time_limit() const { return limit_; }

 private:
  const CallerStop* caller_;
  std::optional<double> limit_;
  Stopwatch stopwatch_;
  std::array<struct sigaction, kStopCauses - 1> saved_{};
};

int signal_of(StopCause cause);
std::string_view name_of(StopCause cause);

}  // namespace onmt
