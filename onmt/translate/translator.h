#pragma once

#include <optional>
#include <span>
#include <vector>

#include "onmt/models/model.h"
#include "onmt/search/beam_search.h"
#include "onmt/translate/segment.h"

namespace onmt {

// The source of a Translator's segments. Translators on several threads may share one feed.
class SegmentFeed {
 public:
  virtual ~SegmentFeed() = default;
  // Null if no segment is waiting. A segment must live until it is answered.
  virtual Segment* next() = 0;
  // Gets exactly n_best translations, or none if the segment was cancelled.
  virtual void answer(Segment& segment, std::vector<Translation> n_best) = 0;
  virtual bool is_cancelled(const Segment& /*segment*/) const { return false; }
};

// Runs beam search on one back end. On the CPU, the models may belong to another back end.
class Translator {
 public:
  Translator(Backend& backend, const Ensemble& ensemble, const DecodingOptions& options);
  Translator(const TranslationModel& model, const DecodingOptions& options)
      : Translator(model.backend(), {{&model}}, options) {}

  // Returns when the feed is empty and every segment taken from it is answered.
  void run(SegmentFeed& feed, Index batch_size);

  // Returns the n-best list of each source, in the model's default direction.
  std::vector<std::vector<Translation>> translate(std::span<const EncodedText> sources,
                                                  Index batch_size);
  // Uses no shortlist or language model. A pair with an empty source gets no score.
  std::vector<std::optional<PairScore>> score(std::span<const EncodedText> sources,
                                              std::span<const EncodedText> targets,
                                              const Prompt& prompt, Index batch_size);

 private:
  Ensemble ensemble_;
  DecodingOptions options_;
  BeamSearch search_;
  Context scoring_;
};

}  // namespace onmt
