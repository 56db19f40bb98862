#pragma once

#include "onmt/base/options.h"
#include "onmt/layers/bridge.h"
#include "onmt/layers/embedding.h"
#include "onmt/layers/global_attention.h"
#include "onmt/layers/rnn_encoder.h"

namespace onmt {

// The shape of a model, fixed once it has weights.
struct Architecture {
  enum class EncoderType { rnn, brnn };
  enum class AttentionType { global, none };

  Index layers = 2;
  Index enc_layers = 0;
  Index dec_layers = 0;
  Index rnn_size = 500;
  Index word_vec_size = 0;
  Index src_word_vec_size = 500;
  Index tgt_word_vec_size = 500;
  Embedding::Merge feat_merge = Embedding::Merge::concat;
  double feat_vec_exponent = 0.7;
  Index feat_vec_size = 20;
  std::vector<Index> src_feat_vec_sizes;
  std::vector<Index> tgt_feat_vec_sizes;
  bool share_embeddings = false;
  bool share_decoder_embeddings = false;
  EncoderType encoder_type = EncoderType::rnn;
  RnnEncoder::Merge brnn_merge = RnnEncoder::Merge::sum;
  Bridge::Kind bridge = Bridge::Kind::copy;
  AttentionType attention = AttentionType::global;
  GlobalAttention::Score global_attention = GlobalAttention::Score::general;
  bool input_feed = true;
  bool residual = false;

  bool has_attention() const { return attention == AttentionType::global; }
  Index encoder_layers() const { return enc_layers > 0 ? enc_layers : layers; }
  Index decoder_layers() const { return dec_layers > 0 ? dec_layers : layers; }
  Index source_vector_size() const { return word_vec_size > 0 ? word_vec_size : src_word_vec_size; }
  Index target_vector_size() const { return word_vec_size > 0 ? word_vec_size : tgt_word_vec_size; }

  // Of one direction.
  Index encoder_units() const {
    return encoder_type == EncoderType::brnn && brnn_merge == RnnEncoder::Merge::concat
               ? rnn_size / 2
               : rnn_size;
  }
  // With each size in one option, so that two spellings of a model compare equal.
  Architecture spelled_out() const;
  bool operator==(const Architecture&) const = default;

  void describe(OptionSet& v);
  // Refuses options that contradict each other.
  void check() const;
};

// What only training sees, and may change between runs.
struct TrainingTraits {
  enum class Fix { none, all, pretrained };

  double dropout = 0.3;
  bool dropout_input = false;
  double label_smoothing = 0;
  double sampled_gradient = 0;
  Index sample_vocab = 0;
  Fix fix_word_vecs_enc = Fix::none;
  Fix fix_word_vecs_dec = Fix::none;
  // What those come to, once the files of vectors are known. They are no options.
  Index frozen_source_columns = 0;
  Index frozen_target_columns = 0;

  void describe(OptionSet& v);
  // Refuses what the architecture does not allow.
  void check(const Architecture& architecture) const;
};

}  // namespace onmt
