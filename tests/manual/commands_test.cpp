// Runs the README and the tutorial as they are written, on a cut of the sample corpus. With
// ONMT_MULTI30K naming a folder of Multi30k's .gz files, the tutorial runs on those, for minutes.
#include <arpa/inet.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/socket.h>

#include <cstdlib>

#include "onmt/base/error.h"
#include "onmt/base/file_descriptor.h"
#include "onmt/base/unicode.h"
#include "tests/manual/page.h"
#include "tests/support/process.h"

namespace onmt::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

// A port that is kept from other tests, and that a server which names it may still listen on.
class ReservedPort {
 public:
  ReservedPort() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const int yes = 1;
    socklen_t size = sizeof address_;
    auto* address = reinterpret_cast<sockaddr*>(&address_);
    if (setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
        bind(socket_.get(), address, size) != 0 || getsockname(socket_.get(), address, &size) != 0)
      throw Error("Cannot reserve a port: {}", system_reason());
  }

  std::string number() const { return std::to_string(ntohs(address_.sin_port)); }

 private:
  FileDescriptor socket_;
  sockaddr_in address_{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
};

class ManualCommands : public ::testing::Test {
 protected:
  void write_sample(const std::string& set, int pairs, const std::string& name) const {
    const std::string sample = source_path("data/samples/" + set);
    for (const std::string language : {".de", ".en"}) {
      const auto lines = lines_of(read_file(sample + language));
      folder.write(name + language,
                   fmt::format("{}\n", fmt::join(lines.begin(), lines.begin() + pairs, "\n")));
    }
  }

  // It ends at the first command that fails, and leaves nothing running.
  Outcome run_script(const std::string& script) const {
    return run(folder,
               "set -ex; export no_proxy=127.0.0.1\n"
               "trap 'jobs -p | xargs -r kill -KILL || true' EXIT\n" +
                   script);
  }

  // The scripts build onmt or run this very test, so they are left to CI.
  static std::string commands_of(const std::string& page) {
    std::string script;
    for (const std::string& command : ManualPage(page).commands)
      if (command.starts_with("scripts/"))
        EXPECT_THAT(read_file(source_path(".ci/run")),
                    HasSubstr(command.substr(0, command.find_first_of(" \n"))));
      else
        script += command;
    return script;
  }

  ScratchFolder folder;
  const std::string short_training =
      "onmt-train() { command onmt-train \"$@\" -train_steps 2 -max_sent_length 16; }\n";
};

TEST_F(ManualCommands, TheReadmeTakesTextToAScore) {
  write_sample("train", 100, "train");
  write_sample("valid", 5, "valid");
  write_sample("test", 5, "test");
  const Outcome outcome = run_script(short_training + commands_of("README.md"));
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("BLEU = "));
}

TEST_F(ManualCommands, TheTutorialTakesACorpusToAServedGlossary) {
  if (run(folder, "command -v curl").status != 0) GTEST_SKIP() << "curl is absent";
  std::string script = commands_of("docs/tutorial.md");
  const char* real_corpus = std::getenv("ONMT_MULTI30K");
  if (real_corpus == nullptr) {
    write_sample("train", 100, "train");
    write_sample("valid", 5, "val");
    write_sample("test", 5, "test_2016_flickr");
    script = "gzip *.de *.en\n" + short_training + script;
  }

  // Two addresses change: where the corpus comes from, and the server's port.
  const std::vector<std::string> origins = enclosed(script, "https://", "\n");
  ASSERT_EQ(origins.size(), 1);
  ASSERT_THAT(script, HasSubstr("-port 7784"));
  const ReservedPort port;
  script = replaced(replaced(script, "7784", port.number()), "https://" + origins[0],
                    fmt::format("'file://{}'", real_corpus ? real_corpus : folder.path()));

  const Outcome outcome = run_script(script + "wait $!");
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("Difference: "));
  EXPECT_THAT(outcome.out, ContainsRegex("<b>[^\n]*</b>[^\n]*hounds"));
  EXPECT_THAT(outcome.out, ContainsRegex("\"translatedText\":[^\n]*hound"));
  if (real_corpus != nullptr) {
    EXPECT_GT(std::stod(enclosed(outcome.out, "BLEU = ", ",").at(0)), 35) << outcome.out;
  }
}

}  // namespace
}  // namespace onmt::testing
