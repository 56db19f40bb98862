#pragma once

#include <functional>
#include <string_view>

namespace onmt::log {

// While it exists, it hears every thread's warnings, whatever -log_level says; but not those of a
// quiet worker. `hear` must not log.
class WarningListener {
 public:
  explicit WarningListener(std::function<void(std::string_view)> hear);
  WarningListener(const WarningListener&) = delete;
  WarningListener& operator=(const WarningListener&) = delete;
  ~WarningListener();

 private:
  std::function<void(std::string_view)> hear_;
};

}  // namespace onmt::log
