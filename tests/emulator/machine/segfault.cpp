#include "tests/emulator/machine/segfault.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string_view>
#include <tuple>

#include "tests/emulator/machine/machine.h"

namespace onmt::emulator {
namespace {

struct sigaction previous_action;

std::string_view explain_in(const Heap& heap, const void* address) {
  if (heap.freed_recently(address)) return "an access to freed memory";
  const Allocation* allocation = heap.near(address);
  if (allocation == nullptr) return {};
  if (address < allocation->pages().data()) return "an access before an allocation";
  if (!contains(allocation->pages(), address, 1)) return "an access past the end of an allocation";
  const bool device_at_work = std::ranges::any_of(
      machine().devices, [](const Device& device) { return device.memory.is_open(); });
  return device_at_work ? "a device touched another device's memory"
                        : "the host touched device memory";
}

std::string_view explain(const void* address) {
  for (const Device& device : machine().devices)
    if (const auto cause = explain_in(device.memory.heap(), address); !cause.empty()) return cause;
  return explain_in(machine().pinned, address);
}

void print(std::string_view text) { std::ignore = write(STDERR_FILENO, text.data(), text.size()); }

// Returning repeats the access, which then meets the previous handler.
void handle(int signal, siginfo_t* info, void* /*context*/) {
  if (const auto cause = explain(info->si_addr); !cause.empty()) {
    print("CUDA emulator: ");
    print(cause);
    print(".\n");
  }
  sigaction(signal, &previous_action, nullptr);
}

}  // namespace

void explain_segfaults() {
  struct sigaction action = {};
  action.sa_sigaction = handle;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previous_action);
}

}  // namespace onmt::emulator
