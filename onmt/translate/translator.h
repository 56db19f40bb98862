#pragma once

#include <optional>
#include <span>
#include <vector>

#include "onmt/models/score_pairs.h"
#include "onmt/search/beam_search.h"
#include "onmt/translate/segment.h"

namespace onmt {

// Where a Translator gets its work. Several may share one, from their own threads.
class SegmentFeed {
 public:
  virtual ~SegmentFeed() = default;
  // Null if none is waiting now. A segment lasts until it is answered.
  virtual Segment* next() = 0;
  // Exactly n_best translations; those of an empty source are empty. None if it was cancelled.
  virtual void answer(Segment& segment, std::vector<Translation> n_best) = 0;
  virtual bool is_cancelled(const Segment& /*segment*/) const { return false; }
};

// Search on one back end. On the CPU, the models may belong to another one.
class Translator {
 public:
  Translator(Backend& backend, const Ensemble& ensemble, const DecodingOptions& options);
  Translator(const TranslationModel& model, const DecodingOptions& options)
      : Translator(model.backend(), {{&model}}, options) {}

  // Returns when the feed is empty and all that it gave is answered.
  void run(SegmentFeed& feed, Index batch_size);

  // In the order asked.
  std::vector<std::vector<Translation>> translate(std::span<const EncodedText> sources,
                                                  Index batch_size);
  // By the translation models, over all words. Nothing for a pair whose source is empty.
  std::vector<std::optional<PairScore>> score(std::span<const EncodedText> sources,
                                              std::span<const EncodedText> targets,
                                              Index batch_size);

 private:
  Ensemble ensemble_;
  DecodingOptions options_;
  BeamSearch search_;
  Context scoring_;
};

}  // namespace onmt
