// The entry point of scripts/fuzz.sh. ONMT_FUZZ_TARGET names the target.
#include <cstdint>
#include <cstdlib>

#include "onmt/base/log.h"
#include "tests/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto target = [] {
    onmt::log::configure({.disable_logs = true});
    const char* name = std::getenv("ONMT_FUZZ_TARGET");
    return onmt::testing::fuzz_targets().at(name != nullptr ? name : "");
  }();
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
