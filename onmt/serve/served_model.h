#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "onmt/serve/batcher.h"
#include "onmt/serve/server_options.h"

namespace onmt::serve {

// One text of a request, and what is wanted for it.
struct TextQuery {
  std::string text;
  Index n_best = 1;
  bool wants_words = false;
  bool splits_sentences = false;
  Protection protect;
  std::shared_ptr<const Glossary> glossary;
};

// What all models of a server share. It outlives them.
struct Surroundings {
  const ServerOptions& options;
  const Settings& given;
  Metrics& metrics;
  std::function<void(const std::string& reason)> on_broken;  // A device no longer works.
};

// One version of a model, loaded, with its queue and its threads.
class ServedModel {
 public:
  ServedModel(ModelLabel label, const std::string& path, const Surroundings& surroundings);

  // With the model's own languages, unless -languages names others.
  const ModelLabel& label() const { return label_; }
  const ModelLabel& given_label() const { return given_label_; }
  const std::string& file_name() const { return file_name_; }
  const DecodingOptions& decoding() const { return decoding_; }

  // Tokenizes the texts, one job each. Refuses what is past the limits.
  Order prepare(std::span<const TextQuery> queries) const;
  void submit(Order order) { batcher_->submit(std::move(order)); }

 private:
  void load(const std::string& path);
  void try_a_word(Index worker);
  void recover(Index worker);
  TextJob job_for(const TextQuery& query) const;
  Index tokens_in(const Request& request) const;

  ModelLabel given_label_;
  ModelLabel label_;
  std::string file_name_;
  const Surroundings& surroundings_;
  DecodingOptions decoding_;
  std::shared_ptr<const Glossary> glossary_;  // For requests that bring none.
  std::optional<EnsembleFiles> files_;
  std::optional<TranslatorPool> pool_;
  // Fitting takes longer than a short translation. Both are absent for a model with features.
  std::optional<PassageOptions> for_lines_;
  std::optional<PassageOptions> for_paragraphs_;
  std::optional<Batcher> batcher_;
};

}  // namespace onmt::serve
