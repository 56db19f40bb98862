// The one path from a text to its translation: memory, segments, search, checks, and markup.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "onmt/documents/document.h"
#include "onmt/io/read_options.h"
#include "onmt/translate/translator_pool.h"

namespace onmt {

// Sampling replaces beam search if top_k, top_p or temperature is set.
struct RandomSamplingOptions {
  Index top_k = 0;  // -1: all words.
  double top_p = 0;
  double temperature = 1;
  Index seed = 3435;

  void describe(OptionSet& v);
};

// The options that onmt-translate, the server and the library share.
struct PipelineOptions {
  EnsembleOptions ensemble;
  DecodingOptions decoding;
  RandomSamplingOptions sampling;
  std::string phrase_table;
  bool raw = false;
  std::vector<std::string> translation_memory;
  LanguagePair languages;
  Index batch_size = 30;
  Index max_source_length = 2048;
  ReadOptions reading;
  DeviceOptions device;

  // Declares the options that have the same help in all three. A new stage's options go here.
  void describe_shared(OptionSet& v);
  void describe_languages(OptionSet& v);
};

// A document's texts are always split into sentences, with every protection. It learns its target
// language from the direction.
void suit_document(Document& document, std::shared_ptr<const Direction> direction,
                   JobOptions& options);

// Callers prepare() a job for each text, have search() answer it, and read TextJob::translation().
class Pipeline {
 public:
  // Decoding options that `given` does not name take the values stored in the first model.
  Pipeline(const EnsembleFiles& files, const PipelineOptions& options, const Settings& given);

  const DecodingOptions& decoding() const { return decoding_; }
  const Codec& source() const { return search_.model().source_codec(); }
  const Codec& target() const { return search_.model().target_codec(); }
  TranslatorPool& search() { return search_; }

  const Directions& directions() const { return directions_; }
  // For JobOptions::direction. Refuses a pair that the model lacks, and warns if the model needs
  // languages and gets none.
  std::shared_ptr<const Direction> direction(const LanguagePair& languages) const;

  // `wanted`, with the model's languages in place of empty ones, as far as those are certain.
  LanguagePair known_languages(const LanguagePair& wanted) const;

  // False if the model takes vectors or word features, which rule out markup, terms and splitting.
  bool has_plain_text_model() const;
  // Whether the defaults are off for every text in that direction: the user gave -raw or samples,
  // or the model reads words or does not translate.
  bool is_raw(const Direction& direction) const;
  // Throws if this pipeline cannot honour the options.
  void check(const PassageOptions& passage) const;

  // Runs the stages before search, on any thread. Search skips a segment that a stage has answered.
  // The other arguments are as for TextJob's constructor.
  TextJob prepare(const SourceText& source, JobOptions options, Index number,
                  std::string prefix = {}, std::optional<EncodedText> encoded = {}) const;

 private:
  void read_memory(const PipelineOptions& options);
  bool memory_serves(const Direction& direction) const;
  void add_defaults(JobOptions& options) const;
  Index raw_length_limit(const Direction& direction) const;
  void fit_to_model(PassageOptions& passage, Index max_tokens) const;

  bool is_raw_;
  DecodingOptions decoding_;
  TranslatorPool search_;
  Directions directions_;
  TranslationMemory memory_;
  LanguagePair memory_languages_;
  mutable std::once_flag has_warned_of_prompt_;
  // Chosen on first use, because that takes longer than a short translation.
  mutable std::vector<std::string> stand_ins_;
  mutable std::once_flag has_stand_ins_;
};

}  // namespace onmt
