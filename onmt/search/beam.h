#pragma once

#include <vector>

#include "onmt/data/as_pair.h"
#include "onmt/search/constraints.h"
#include "onmt/search/decoding_options.h"
#include "onmt/search/prediction.h"

namespace onmt {

struct Hypothesis {
  std::vector<TokenId> words;     // Without </s>.
  std::vector<Index> alignments;  // Each word's most attended source position, if asked for.
  double log_prob = 0;
  double score = 0;           // Normalised for length and coverage.
  bool is_truncated = false;  // The length limit came before </s>.
  std::vector<TermPlace> terms;

  // One entry for each step, including the step of </s>.
  std::vector<float> log_probs;
  std::vector<std::vector<TokenId>> features;
  std::vector<std::vector<float>> attention;  // This and the next only if asked for.
  std::vector<std::vector<float>> soft_alignment;
};

// One sentence to search, and the settings that differ from sentence to sentence.
struct SearchQuery {
  Constraints constraints;
  bool keeps_alignment = false;
  Random random{0};    // For sampling.
  Index n_best = 0;    // 0 means DecodingOptions::n_best.
  TokenPair sentence;  // Its source is not empty, and is read only while it is encoded.
  Index id = 0;        // Chosen by the caller, to recognise the result.
};

// The search for one sentence, as OpenNMT does it: each step keeps the best beam_size extensions,
// and those that end leave the beam. Search is done when the best n_best hypotheses have ended.
//
// With required terms, the best extension for each count of term tokens written stays as well, and
// only a hypothesis with all terms may end (after Post and Vilar, 2018).
class Beam {
 public:
  // Terms add at most this many hypotheses to the beam.
  static constexpr Index kMaxBanks = 32;

  struct Live {
    TokenId word;  // The decoder's next input.
    Index parent;  // The parent's row in the last prediction.
    Index node;
    double log_prob;
    double bonus;  // Added to the score: how well attention supports its terms.
    std::vector<float> coverage;
    TermProgress terms;
  };

  Beam(const DecodingOptions& options, Index source_length, SearchQuery query = {});

  // Empty once the search is done.
  const std::vector<Live>& live() const { return live_; }
  // The word features that were predicted with the hypothesis's last word.
  std::span<const TokenId> features_of(const Live& live) const;

  // The next prediction must have this many best words (0: all words), and the wanted words.
  Index words_needed() const;
  std::vector<TokenId> wanted_words(const Live& live) const;
  bool needs_alignment() const { return query_.keeps_alignment || term_tokens_ > 0; }

  void advance(const Prediction& prediction);
  // Up to n_best, best first.
  std::vector<Hypothesis> results() const;

 private:
  static constexpr Index kRoot = -1;

  // Hypotheses share their prefixes, as a tree.
  struct Node {
    Index previous;
    TokenId word;
    float log_prob;
    Index alignment;
    std::vector<TokenId> features;
    std::vector<float> attention;
    std::vector<float> soft_alignment;
  };
  struct Candidate {
    double score;
    double log_prob;
    double bonus;
    Index parent;
    TokenId word;
    TermProgress::Move move;
  };
  struct Ended {
    double score;
    double log_prob;
    Index node;
    bool is_truncated;
    std::vector<TermPlace> terms;
  };
  class Extender;

  bool is_in_prefix() const { return steps_ < std::ssize(query_.constraints.prefix); }
  bool may_end(const Live& live) const;
  bool must_end(const Live& live) const;
  bool fits_only_terms(const Live& live) const;
  std::vector<TokenId> words_up_to(Index node) const;

  void keep_best(std::vector<Candidate>& candidates) const;
  double add_coverage(Live& hypothesis, const float* attention) const;
  Index add_node(const Candidate& candidate, const Prediction& prediction);

  const DecodingOptions& options_;
  SearchQuery query_;
  Index source_length_;
  Index term_tokens_;
  Index length_limit_;
  Index steps_ = 0;
  double score_to_beat_ = 0;  // In this step. A candidate that does not is sure to be pruned.
  std::vector<Node> nodes_;
  std::vector<Live> live_;
  std::vector<Ended> ended_;  // Best first.
};

}  // namespace onmt
