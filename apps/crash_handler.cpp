#include "apps/crash_handler.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <string_view>

#include "onmt/io/mapped_file.h"

namespace onmt {
namespace {

constexpr std::array kFaults = {SIGBUS, SIGSEGV};

const FileGuard* watched_guard = nullptr;
std::array<struct sigaction, kFaults.size()> earlier_actions;

void restore_earlier_actions() {
  for (std::size_t i = 0; i < kFaults.size(); ++i)
    sigaction(kFaults[i], &earlier_actions[i], nullptr);
}

void on_fault(int signal, siginfo_t* info, void* /*context*/) {
  if (const auto mapping = watched_guard->touched_mapping()) {
    for (const std::string_view text : {std::string_view(mapping->change_message()), {"\n"}})
      if (write(STDERR_FILENO, text.data(), text.size()) < 0) break;
    _exit(1);
  }
  // Any other crash takes its usual course, when the instruction faults again.
  restore_earlier_actions();
  const bool was_sent = info->si_code <= 0;
  if (was_sent) raise(signal);
}

}  // namespace

CrashHandler::CrashHandler(const FileGuard& guard) {
  watched_guard = &guard;
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (std::size_t i = 0; i < kFaults.size(); ++i)
    sigaction(kFaults[i], &action, &earlier_actions[i]);
}

CrashHandler::~CrashHandler() { restore_earlier_actions(); }

}  // namespace onmt
