// How a program that uses the library ends a long call. Ours take signals instead.
#pragma once

#include <functional>
#include <stop_token>

namespace onmt {

// While it exists, long jobs that this thread starts watch the token.
class CallerStop {
 public:
  explicit CallerStop(std::stop_token token);
  CallerStop(const CallerStop&) = delete;
  CallerStop& operator=(const CallerStop&) = delete;
  ~CallerStop();

  // Null outside the library. Other threads may use it for as long as the job lasts.
  static const CallerStop* current();

  bool is_requested() const { return token_.stop_requested(); }

 private:
  std::stop_token token_;
  const CallerStop* outer_;
};

// Throws Interrupted.
void throw_if_stopped(const CallerStop* stop = CallerStop::current());

// For another library's long call, which nothing can end: on a stop, it is left to finish alone. So
// `job` must own all that it uses. `meanwhile` is called many times a second, on this thread.
void run_unless_stopped(const CallerStop* stop, std::function<void()> job,
                        const std::function<void()>& meanwhile);

}  // namespace onmt
