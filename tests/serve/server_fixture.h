#pragma once

#include <gmock/gmock.h>

#include "tests/cli/tiny_run.h"
#include "tests/serve/running_server.h"

namespace onmt::testing {

// Trains the model m, from English to German.
class Server : public TinyRun {
 protected:
  void SetUp() override {
    TinyRun::SetUp();
    succeed(train + "-save_model m -end_epoch 3");
  }

  std::vector<std::string> by_command(const std::string& flags, std::string_view text) const {
    return lines_of(succeed("onmt-translate -model m -src - -output - " + flags, text).out);
  }

  static void expect_error(const Reply& reply, int status, const std::string& cause) {
    EXPECT_EQ(reply.status, status) << reply.body;
    EXPECT_THAT(reply.json().value("error", ""), ::testing::HasSubstr(cause));
  }

  const std::string hello = post_of("/translator/translate", R"([{"src": "The shirt is new."}])");
  const std::string endless =
      "-min_length 100000000 -max_sent_length 100000000 -max_length_ratio 0";
};

}  // namespace onmt::testing
