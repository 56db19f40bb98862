#pragma once

#include <functional>
#include <string_view>

namespace onmt::log {

// Passes every thread's warnings to `callback`, whatever -log_level says, except the warnings of
// workers that log errors only. `callback` must not log.
class WarningListener {
 public:
  explicit WarningListener(std::function<void(std::string_view)> callback);
  WarningListener(const WarningListener&) = delete;
  WarningListener& operator=(const WarningListener&) = delete;
  ~WarningListener();

 private:
  std::function<void(std::string_view)> callback_;
};

}  // namespace onmt::log
