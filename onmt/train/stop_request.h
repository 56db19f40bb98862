#pragma once

#include <array>
#include <csignal>
#include <optional>
#include <string>

#include "onmt/base/stopwatch.h"

namespace onmt {

class CallerStop;

// Why a run should stop although it is not done.
enum class StopCause { sigterm, sigint, sigusr1, time_limit };
inline constexpr int kStopCauses = 4;

// While it exists, SIGTERM, SIGINT and SIGUSR1 are noted instead of ending the process. A second
// SIGINT still ends it. In the library, signals are left alone, and a CallerStop counts as SIGINT.
class StopRequest {
 public:
  // `time_limit` is seconds or [D-]HH:MM:SS, counted from now; or empty.
  explicit StopRequest(const std::string& time_limit);
  StopRequest(const StopRequest&) = delete;
  StopRequest& operator=(const StopRequest&) = delete;
  ~StopRequest();

  // `seconds_to_finish` is how long stopping is known to take; until then a guess is used.
  std::optional<StopCause> cause(std::optional<double> seconds_to_finish) const;
  double seconds() const { return stopwatch_.seconds(); }

 private:
  const CallerStop* caller_;
  std::optional<double> limit_;
  Stopwatch stopwatch_;
  std::array<struct sigaction, 3> saved_{};
};

int signal_of(StopCause cause);
std::string_view name_of(StopCause cause);

}  // namespace onmt
