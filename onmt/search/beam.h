#pragma once

#include <vector>

#include "onmt/search/decoding_options.h"
#include "onmt/tensor/tensor.h"
#include "onmt/text/vocabulary.h"

namespace onmt {

struct Hypothesis {
  std::vector<TokenId> words;     // Without </s>.
  std::vector<Index> alignments;  // Each word's most attended source position, if asked for.
  double log_prob = 0;
  double score = 0;           // Normalised for length and coverage.
  bool is_truncated = false;  // It met the length limit before </s>.
  // For each step, that of </s> included.
  std::vector<std::vector<TokenId>> features;
  std::vector<std::vector<float>> attention;  // If asked for.
};

// The search for one sentence, as OpenNMT does it: each step keeps the best beam_size extensions,
// and those that end leave the beam. It is done when the best n_best of all have ended.
class Beam {
 public:
  // What the model says of the live hypotheses, a row each, in host memory.
  struct Prediction {
    Tensor log_probs;  // [live, k], best first.
    Ids words;
    Tensor attention;     // [live, at least the source length], if the options use it.
    Tensor end_surprise;  // With -eos_norm: [live, 1], for </s>, which is not among the words.
    Ids features;         // [live, features], if the target has any.
  };

  struct Live {
    TokenId word;  // To be read next.
    Index parent;  // Its row in the last prediction.
    Index node;
    double log_prob;
    std::vector<float> coverage;
  };

  Beam(const DecodingOptions& options, Index source_length);

  // Empty once the search is done.
  const std::vector<Live>& live() const { return live_; }
  // What the step that chose its last word predicted.
  const std::vector<TokenId>& features_of(const Live& live) const {
    return nodes_[live.node].features;
  }
  void advance(const Prediction& prediction);

  // Up to n_best, best first.
  std::vector<Hypothesis> results() const;

 private:
  // Hypotheses share their beginnings, as a tree.
  struct Node {
    Index previous;
    TokenId word;
    Index alignment;
    std::vector<TokenId> features;
    std::vector<float> attention;
  };

  struct Candidate {
    double score;
    double log_prob;
    Index parent;
    TokenId word;
  };

  struct Ended {
    double score;
    double log_prob;
    Index node;
    bool is_truncated;
  };

  std::vector<Candidate> best_candidates(const Prediction& prediction);
  double cover(Live& hypothesis, const float* attention) const;
  Index add_node(const Candidate& candidate, const Prediction& prediction);

  const DecodingOptions& options_;
  Index source_length_;
  Index steps_ = 0;
  std::vector<Node> nodes_;
  std::vector<Live> live_;
  std::vector<Ended> ended_;  // Best first.
};

}  // namespace onmt
