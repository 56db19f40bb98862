// Lets a caller of the library cancel a long call. The onmt programs use signals instead.
#pragma once

#include <functional>
#include <stop_token>

namespace onmt {

// While a CallerStop exists, long jobs that this thread starts watch the token.
class CallerStop {
 public:
  explicit CallerStop(std::stop_token token);
  CallerStop(const CallerStop&) = delete;
  CallerStop& operator=(const CallerStop&) = delete;
  ~CallerStop();

  // Null outside the library. Other threads may use the pointer until the job ends.
  static const CallerStop* current();

  bool is_requested() const { return token_.stop_requested(); }

 private:
  std::stop_token token_;
  const CallerStop* outer_;
};

// Throws Interrupted if a stop was requested.
void throw_if_stopped(const CallerStop* stop = CallerStop::current());

// Runs a job that cannot be cancelled on a new thread. After a stop that thread is detached, so
// `job` must own all that it uses. This thread calls `meanwhile` many times a second.
void run_unless_stopped(const CallerStop* stop, std::function<void()> job,
                        const std::function<void()>& meanwhile);

}  // namespace onmt
