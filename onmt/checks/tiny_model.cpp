#include "onmt/checks/tiny_model.h"

#include "onmt/base/random.h"

namespace onmt::checks {

constexpr const char* kOptionsOrigin = "the tiny model's options";

Codec numbered_words(Index size) {
  std::vector<std::string> words;
  for (Index id = std::ssize(kSpecialTokens); id < size; ++id)
    words.push_back(fmt::format("w{}", id));
  return Codec(Vocabulary(words));
}

Architecture tiny_architecture(const std::string& options, ModelType type) {
  return with_settings(Architecture{.model_type = type,
                                    .rnn_size = 6,
                                    .word_vec_size = 5,
                                    .transformer = {.heads = 3, .ffn = {.size = 7}}},
                       parse_yaml(options, kOptionsOrigin));
}

TrainingTraits tiny_traits(const std::string& options) {
  return with_settings(TrainingTraits{.dropout = 0}, parse_yaml(options, kOptionsOrigin));
}

TinyBatch::TinyBatch(Model& model) {
  const Index vocabulary = model.target_codec().vocabulary().size();
  Random random(7);
  for (const Index length : {4, 2, 1, 5, 6, 1, 3, 2}) {
    const bool is_tags = !model.architecture().has_decoder() && sentences_.size() % 2 == 1;
    std::vector<TokenId> sentence(is_tags ? sentences_.back().size() : length);
    std::string& surface_form = surface_forms_.emplace_back();
    for (TokenId& id : sentence) {
      id = TokenId(kEnd + 1 + random.below(vocabulary - kEnd - 1));
      surface_form += fmt::format("w{} ", id);
    }
    sentences_.push_back(std::move(sentence));
  }
  for (std::size_t i = 0; i < sentences_.size(); i += 2)
    pairs_.push_back({.source = sentences_[i],
                      .target = sentences_[i + 1],
                      .noise_seed = random.next(),
                      .surface_form = surface_forms_[i]});

  model.parameters().initialize(0.6, 7);
  model.parameters().allocate_gradients(vocabulary);
  model.select_embedding_rows(pairs_);
}

}  // namespace onmt::checks
