#include "tests/support/process.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdlib>

namespace onmt::testing {
namespace {

std::string shell_word(std::string_view word) {
  std::string result = "'";
  for (const char letter : word) result += letter == '\'' ? "'\\''" : std::string(1, letter);
  return result + "'";
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\n" << outcome.out << outcome.err;
}

Outcome run(const ScratchFolder& folder, const std::string& command, std::string_view input) {
  const ScratchFolder streams;
  const std::string line =
      fmt::format("cd {} && PATH={}:\"$PATH\" bash -o pipefail -c {} < {} > {} 2> {}",
                  shell_word(folder.path()), shell_word(programs_path()), shell_word(command),
                  shell_word(streams.write("in", input)), shell_word(streams.path("out")),
                  shell_word(streams.path("err")));
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), streams.read("out"),
          streams.read("err")};
}

}  // namespace onmt::testing
