#include "onmt/checks/tiny_model.h"

#include "onmt/base/random.h"

namespace onmt::checks {
namespace {

template <class Options>
Options parsed(const Options& defaults, const std::string& yaml) {
  return with_settings(defaults, parse_yaml(yaml, "the tiny model's options"));
}

}  // namespace

Codec numbered_words(Index size) {
  std::vector<std::string> words;
  for (Index id = std::ssize(kSpecialTokens); id < size; ++id)
    words.push_back(fmt::format("w{}", id));
  return Codec(Vocabulary(words));
}

TinyModel::TinyModel(Backend& backend, const std::string& options, Index vocabulary)
    : TranslationModel(backend, parsed(Architecture{.rnn_size = 6, .word_vec_size = 5}, options),
                       numbered_words(vocabulary), numbered_words(vocabulary),
                       parsed(TrainingTraits{.dropout = 0}, options)) {
  Random random(7);
  for (const Index length : {4, 2, 1, 5, 6, 1, 3, 2}) {
    std::vector<TokenId>& sentence = sentences_.emplace_back(length);
    for (TokenId& id : sentence) id = TokenId(kEnd + 1 + random.below(vocabulary - kEnd - 1));
  }
  for (std::size_t i = 0; i < sentences_.size(); i += 2)
    pairs_.push_back({sentences_[i], sentences_[i + 1], random.next()});

  parameters().initialize(0.6, 7);
  parameters().allocate_gradients(vocabulary);
  expect(pairs_);
}

}  // namespace onmt::checks
