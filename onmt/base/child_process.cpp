#include "onmt/base/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "onmt/base/error.h"
#include "onmt/base/stopwatch.h"

namespace onmt {
namespace {

// False if the time is up before the pipe's end.
bool read_to_end(int pipe, double seconds, std::string& output) {
  for (const Stopwatch clock; clock.seconds() < seconds;) {
    pollfd wanted{pipe, POLLIN, 0};
    if (poll(&wanted, 1, 100) <= 0) continue;
    std::array<char, 4096> piece{};
    const ssize_t size = read(pipe, piece.data(), piece.size());
    if (size == 0) return true;
    if (size > 0) output.append(piece.data(), size);
  }
  return false;
}

}  // namespace

ChildResult run_child(std::vector<std::string> arguments, double seconds) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {.output = std::strerror(errno)};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  pid_t child = 0;
  const int error =
      posix_spawn(&child, arguments[0].c_str(), &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  ChildResult result;
  if (error != 0) {
    result.output = fmt::format("'{}' cannot start: {}.", arguments[0], std::strerror(error));
  } else {
    result.has_timed_out = !read_to_end(ends[0], seconds, result.output);
    if (result.has_timed_out) kill(child, SIGKILL);
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  close(ends[0]);
  return result;
}

}  // namespace onmt
