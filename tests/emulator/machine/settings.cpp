#include "tests/emulator/machine/settings.h"

#include <array>
#include <charconv>
#include <limits>
#include <optional>
#include <string_view>

#include "tests/emulator/machine/defect.h"

namespace onmt::emulator {
namespace {

constexpr int kAny = std::numeric_limits<int>::max();

// Unset and empty variables keep their defaults.
std::optional<std::string_view> variable(const char* name) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') return std::nullopt;
  return text;
}

std::optional<int> parse_number(std::string_view text, int low, int high) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < low || value > high) return std::nullopt;
  return value;
}

std::optional<int> read_count(const char* name, int most) {
  const auto text = variable(name);
  if (!text) return std::nullopt;
  const auto count = parse_number(*text, 1, most);
  if (!count) defect(name, " is '", *text, "'; give a number from 1 to ", most);
  return count;
}

int parse_capability(std::string_view text) {
  if (const auto dot = text.find('.'); dot != std::string_view::npos) {
    const auto major = parse_number(text.substr(0, dot), 1, 99);
    const auto minor = parse_number(text.substr(dot + 1), 0, 9);
    if (major && minor) return 10 * *major + *minor;
  }
  defect("ONMT_EMULATOR_CAPABILITY is '", text, "'; give a compute capability such as 9.0");
}

void parse_order(std::string_view text, Settings& settings) {
  if (text == "forward") {
    settings.order = Order::forward;
  } else if (text == "reverse") {
    settings.order = Order::reverse;
  } else if (const auto seed = parse_number(text, 0, kAny)) {
    settings.seed = *seed;
  } else {
    defect("ONMT_EMULATOR_ORDER is '", text, "'; give forward, reverse or a seed");
  }
}

Fault parse_fault(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, Fault>, 16> kFaults{{
      {"no_driver", Fault::no_driver},
      {"old_driver", Fault::old_driver},
      {"no_device", Fault::no_device},
      {"no_kernel_image", Fault::no_kernel_image},
      {"busy", Fault::busy},
      {"graph", Fault::graph},
      {"grid_sync", Fault::grid_sync},
      {"illegal_address", Fault::illegal_address},
      {"illegal_address_in_gemm", Fault::illegal_address_in_gemm},
      {"exact_tf32", Fault::exact_tf32},
      {"dead_link", Fault::dead_link},
      {"failed_rank", Fault::failed_rank},
      {"mma_layout", Fault::mma_layout},
      {"mma_hangs", Fault::mma_hangs},
      {"mma_illegal_address", Fault::mma_illegal_address},
      {"no_epilogues", Fault::no_epilogues},
  }};
  std::string names;
  for (const auto& [name, fault] : kFaults) {
    if (name == text) return fault;
    names.append(" ").append(name);
  }
  defect("ONMT_EMULATOR_FAULT is '", text, "'; give one of", names);
}

Settings read_settings() {
  Settings read;
  if (const auto count = read_count("ONMT_EMULATOR_DEVICES", 64)) read.devices = *count;
  if (const auto count = read_count("ONMT_EMULATOR_MULTIPROCESSORS", 1024))
    read.multiprocessors = *count;
  if (const auto mib = read_count("ONMT_EMULATOR_MEMORY_MIB", kAny))
    read.memory_bytes = std::size_t(*mib) << 20;
  if (const auto text = variable("ONMT_EMULATOR_CAPABILITY"))
    read.capability = parse_capability(*text);
  if (const auto text = variable("ONMT_EMULATOR_ORDER")) parse_order(*text, read);
  if (const auto text = variable("ONMT_EMULATOR_FAULT")) {
    read.fault = parse_fault(*text);
    read.fault_name = *text;
  }
  read.is_dry = read_count("ONMT_EMULATOR_DRY", 1).has_value();
  if (const auto text = variable("ONMT_EMULATOR_STATS")) read.statistics_file = *text;
  return read;
}

}  // namespace

const Settings& settings() {
  static const Settings& read = *new Settings(read_settings());  // Exit handlers still need it.
  return read;
}

}  // namespace onmt::emulator
