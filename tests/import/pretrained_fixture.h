#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/support/process.h"

namespace onmt::testing {

// A folder with the tiny models that transformers built (see tests/reference/peers), and with
// caches of its own. test.tgt is English and test.src German.
class PretrainedFixture : public ::testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::copy(source_path("tests/fixtures/import"), folder.path(),
                          std::filesystem::copy_options::recursive);
  }

  Outcome attempt(const std::string& command, std::string_view input = "") const {
    return run(folder,
               "unset ${!HF_@} ${!HUGGINGFACE_@} ${!TRANSFORMERS_@}; "
               "export XDG_CACHE_HOME=$PWD/cache no_proxy=127.0.0.1,localhost " +
                   environment + "; " + command,
               input);
  }
  Outcome succeed(const std::string& command, std::string_view input = "") const {
    Outcome outcome = attempt(command, input);
    EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome;
    return outcome;
  }
  void expect_refusal(const std::string& command, const std::string& cause) const {
    const Outcome outcome = attempt(command);
    EXPECT_EQ(outcome.status, 2) << command << "\n" << outcome;
    EXPECT_THAT(outcome.err, ::testing::HasSubstr(cause)) << command;
  }

  // Greedy translations of test.tgt, with their scores.
  std::string translation(const std::string& model, const std::string& flags = "") const {
    return succeed(translate + model + " " + flags).out;
  }

  void edit_json(const std::string& name,
                 const std::function<void(nlohmann::json&)>& change) const {
    nlohmann::json json = nlohmann::json::parse(folder.read(name));
    change(json);
    folder.write(name, json.dump());
  }

  ScratchFolder folder;
  std::string environment = "HF_HUB_OFFLINE=1";
  const std::string translate =
      "onmt-translate -src test.tgt -output - -raw -beam_size 1 -threads 1 -model ";
  const std::string english_to_german = "-src_lang en -tgt_lang de";
};

}  // namespace onmt::testing
