// The C++ interface of onmt: the one header that is installed, and promised to stay.
//
// Text is UTF-8, and result i answers text i. An object may be called from several threads, which
// take turns; its copies share one model. A call that takes a stop token throws Stopped soon after
// a stop is requested. No signal handler is touched.
#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#pragma GCC visibility push(default)

namespace onmt::v1 {

// Every failure but std::bad_alloc. what() gives the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Wrong options or input.
class InputError : public Error {
 public:
  using Error::Error;
};

// A file cannot be opened.
class FileError : public InputError {
 public:
  using InputError::InputError;
};

class Stopped : public Error {
 public:
  using Error::Error;
};

// What follows a flag: text, a path, a number, a boolean or a list. An empty one takes the option
// back to its default.
struct Value {
  Value() = default;
  Value(std::vector<std::string> list) : words(std::move(list)) {}
  Value(std::initializer_list<Value> list) {
    for (const Value& item : list) words.insert(words.end(), item.words.begin(), item.words.end());
  }
  template <std::convertible_to<std::filesystem::path> Text>
  Value(const Text& text) : words{std::filesystem::path(text).string()} {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Value(Number number) {
    if constexpr (std::is_same_v<Number, bool>) {
      words.emplace_back(number ? "true" : "false");
    } else {
      std::array<char, 64> digits{};
      words.emplace_back(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
    }
  }

  std::vector<std::string> words;
};

// By their names on the command line, as in {{"beam_size", 4}, {"protect", {"tags", "urls"}}}.
using Options = std::map<std::string, Value>;
using Texts = std::vector<std::string>;

struct Hypothesis {
  std::string text;
  double score = 0;  // Normalised as the options say.
  double log_prob = 0;
  bool truncated = false;  // By the length limit.
  std::vector<std::string> words;
  std::vector<double> confidences;         // Each word's probability.
  std::vector<std::int64_t> alignment;     // Each word's place in source_words.
  std::vector<std::string> failed_checks;  // Such as "number" or "repetition".
};

// The best hypothesis, and what belongs to all.
struct Translation : Hypothesis {
  std::vector<std::string> source_words;
  std::vector<Hypothesis> n_best;  // The best is the first.
};

// Its options are onmt-translate's, without those about input and output files, and:
//   terms       a glossary as a list of "source<TAB>target"
//   prefixes    for each text, how its translation starts
//   with_words  false leaves out words, confidences and alignments
class Translator {
 public:
  // A model file, a training run's prefix, a transformers folder or "hf:OWNER/NAME"; or several as
  // an ensemble.
  explicit Translator(const Value& model, const Options& options = {});

  // `options` win over the constructor's, for this call.
  std::vector<Translation> translate(const Texts& texts, const Options& options = {},
                                     const std::stop_token& stop = {}) const;

  // Codes such as "de". Empty if the model does not know them.
  std::string source_language() const;
  std::string target_language() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

// Its options are batch_size and those of the device.
class Tagger {
 public:
  explicit Tagger(const std::filesystem::path& model, const Options& options = {});

  // One tag for each token of each text.
  std::vector<Texts> tag(const Texts& texts, const std::stop_token& stop = {}) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

struct Likelihood {
  double log_prob = 0;
  std::int64_t tokens = 0;  // With the end of the text.
};

// Its options are batch_size and those of the device.
class LanguageModel {
 public:
  explicit LanguageModel(const std::filesystem::path& model, const Options& options = {});

  std::vector<Likelihood> score(const Texts& texts, const std::stop_token& stop = {}) const;
  // Each text with its continuation. The options are max_length, temperature and seed.
  Texts sample(const Texts& texts, const Options& options = {},
               const std::stop_token& stop = {}) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// As onmt-preprocess. Stopped, it leaves no files.
void preprocess(const Options& options, const std::stop_token& stop = {});

// As onmt-train. Stopped, it saves a checkpoint first.
void train(const Options& options, const std::stop_token& stop = {});

struct Score {
  std::string name;
  double score = 0;
  std::string details;
  std::string signature;
};

// As onmt-score. Each of `references` has a text for each hypothesis.
Score score(const Texts& hypotheses, const std::vector<Texts>& references,
            const Options& options = {});

std::string_view version();

}  // namespace onmt::v1

#pragma GCC visibility pop

// Inside the library, these names belong to its own classes.
#ifndef ONMT_BUILDS_LIBRARY
namespace onmt {
using namespace v1;
}
#endif
