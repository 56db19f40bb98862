#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onmt/documents/passage.h"
#include "onmt/translate/translation.h"

namespace onmt {

// A text's translation, joined from those of its sentences.
struct TextTranslation {
  struct Word {
    std::string text;
    float confidence;
    Index source;  // Its likeliest source, among TextJob::source_words().
  };

  std::string text;
  double score = 0;  // These three are sums.
  double log_prob = 0;
  Index tokens = 0;
  bool is_truncated = false;
  std::vector<Word> words;  // If asked for.
};

// One text on its way through translation: a request for each of its sentences, and their answers.
class TextJob {
 public:
  struct Options {
    std::optional<PassageOptions> passage;  // Without it, a text is one plain sentence.
    bool wants_words = false;
    Index seed = 0;
    Index n_best = 0;  // As in Request.
  };

  // `encoded`, if given, is the whole text. What is drawn follows from the seed and `number`.
  TextJob(std::string_view text, const Codec& source, const Options& options, Index number,
          std::string prefix = {}, std::optional<EncodedText> encoded = {});

  const std::vector<Request>& requests() const { return requests_; }
  void answer(const Request& request, std::vector<Translation> n_best);
  bool is_answered() const { return missing_ == 0; }

  // The n-th best of each sentence, together.
  TextTranslation translation(Index rank) const;
  const Translation& of_sentence(Index sentence, Index rank) const {
    return answers_[sentence][rank];
  }
  std::vector<std::string> source_words() const;

 private:
  std::optional<Passage> passage_;
  bool wants_words_;
  std::vector<Request> requests_;
  std::vector<std::vector<Translation>> answers_;
  Index missing_ = 0;
};

// Fits the options to a model: what stands in for protected spans, and how long a sentence may be.
PassageOptions fitted_to(const Codec& source, const Codec& target, Index max_tokens,
                         PassageOptions options);

}  // namespace onmt
