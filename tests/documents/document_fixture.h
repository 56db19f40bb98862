#pragma once

#include <gmock/gmock.h>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/document.h"
#include "tests/support/files.h"

namespace onmt::testing {

class DocumentTest : public ::testing::Test {
 protected:
  // Texts that hold the word "lost" fail a check.
  std::string filled(std::string_view bytes) {
    Document document = open_document(folder_.write(name_, bytes));
    language_ = document.source_language;
    if (document.target_language.empty()) document.target_language = target_language_;
    const EditedCopy copy = read_document(std::move(document));
    filled_ = copy.filled_entries;
    untouched_ = copy.untouched_entries;
    texts_.clear();
    std::vector<TargetText> targets;
    for (const SourceText& source : copy.texts()) {
      texts_.push_back(source.text);
      targets.push_back({source.known.value_or(translate_(source.text)),
                         source.text.find("lost") != std::string::npos ? "number" : "",
                         source.known.has_value()});
    }
    return copy.result(targets);
  }

  void expect_refusal(std::string_view bytes, const std::string& cause) {
    EXPECT_THAT([&] { filled(bytes); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(cause)));
  }

  // In `sample`, «a|b» stands for a in the input, and b in the output.
  void expect_edits(std::string_view sample) {
    std::string input;
    std::string expected;
    for (std::size_t at = 0; (at = sample.find("«")) != std::string_view::npos;) {
      const std::size_t bar = sample.find('|', at);
      const std::size_t end = sample.find("»", bar);
      input.append(sample.substr(0, at)).append(sample.substr(at + 2, bar - at - 2));
      expected.append(sample.substr(0, at)).append(sample.substr(bar + 1, end - bar - 1));
      sample.remove_prefix(end + 2);
    }
    input += sample;
    expected += sample;
    if (name_ == "in") {
      EXPECT_EQ(filled(expected), expected);  // A catalogue is filled only once.
    }
    EXPECT_EQ(filled("\uFEFF" + replaced(input, "\n", "\r\n")),
              "\uFEFF" + replaced(expected, "\n", "\r\n"));
    EXPECT_EQ(filled(input), expected);
  }

  ScratchFolder folder_;
  std::function<std::string(const std::string&)> translate_ = [](const auto& text) {
    return "ü" + text;
  };
  std::string name_ = "in";
  std::string target_language_;
  Index filled_ = 0;
  Index untouched_ = 0;
  std::string language_;
  std::vector<std::string> texts_;
};

}  // namespace onmt::testing
