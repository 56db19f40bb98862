#pragma once

#include <memory>
#include <vector>

#include "onmt/search/beam.h"
#include "onmt/search/ensemble_scorer.h"

namespace onmt {

// A batch holds at most batch_size times this many source tokens, which bounds its memory.
inline constexpr Index kTokensPerSlot = 200;

// Continuous batching: steps the beams of up to batch_size sentences through the models together.
// When a sentence ends, a waiting one takes its place. Sentences are encoded ahead, in groups.
class BeamSearch {
 public:
  struct Result {
    Index id;
    std::vector<Hypothesis> n_best;
  };

  BeamSearch(Backend& backend, const Ensemble& ensemble, DecodingOptions options);
  BeamSearch(const BeamSearch&) = delete;
  BeamSearch& operator=(const BeamSearch&) = delete;

  // Forgets all sentences.
  void restart(Index batch_size);
  bool is_idle() const { return running_ + waiting_ == 0; }

  // Whether a group of that many sentences and tokens should get another sentence before add().
  bool wants_more(Index sentences, Index tokens) const;
  void add(std::vector<SearchQuery> group);
  void cancel(Index id);

  // Returns the sentences that have ended.
  std::vector<Result> step();

 private:
  struct Sentence {
    std::unique_ptr<Beam> beam;  // Null once the sentence has ended.
    Index id;
    Index tokens;
    bool is_running = false;
    Index steps = 0;
    Index first_row = 0;  // Its first row in the last step.
  };

  void end(Sentence& sentence);
  void add_rows(Sentence& sentence, std::int32_t number, SearchRows& rows,
                EnsembleScorer::Needs& needs) const;

  const Codec& target_;
  DecodingOptions options_;
  EnsembleScorer scorer_;

  Index batch_size_ = 1;
  std::vector<Sentence> sentences_;  // In the scorer's order.
  Index running_ = 0;
  Index waiting_ = 0;
  Index tokens_ = 0;  // Source tokens, running and waiting.
};

}  // namespace onmt
