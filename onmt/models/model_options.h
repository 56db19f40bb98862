#pragma once

#include "onmt/base/options.h"
#include "onmt/layers/bridge.h"
#include "onmt/layers/embedding.h"
#include "onmt/layers/rnn_encoder.h"
#include "onmt/layers/source_attention.h"
#include "onmt/layers/transformer_layer.h"

namespace onmt {

enum class ModelType { seq2seq, seqtagger, lm, lisa };
// A decoder's first input. The values are the special tokens' ids.
enum class StartToken { pad, unk, bos, eos };

// The options that fix a model's shape. They cannot change once the model has weights.
struct Architecture {
  // The recurrent types are in the order of RnnEncoder::Kind.
  enum class EncoderType { rnn, brnn, dbrnn, pdbrnn, transformer };
  enum class DecoderType { rnn, transformer, ssru };
  enum class AttentionType { none = -1, global };  // An index into kAttentionVariants.
  enum class Likelihood { word, sentence };

  ModelType model_type = ModelType::seq2seq;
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
  bool output_bias = true;
  bool src_eos = false;
  StartToken start_token = StartToken::bos;
  EncoderType encoder_type = EncoderType::rnn;
  DecoderType decoder_type = DecoderType::rnn;

  CellType rnn_type = CellType::lstm;
  RnnEncoder::Merge brnn_merge = RnnEncoder::Merge::sum;
  Index pdbrnn_reduction = 2;
  RnnEncoder::Merge pdbrnn_merge = RnnEncoder::Merge::concat;
  Bridge::Kind bridge = Bridge::Kind::copy;
  AttentionType attention = AttentionType::global;
  SourceAttention::Score global_attention = SourceAttention::Score::general;
  bool input_feed = true;
  bool residual = false;
  bool linear_skips = false;

  TransformerSpec transformer;

  Index char_size = 0;
  Likelihood loglikelihood = Likelihood::word;
  bool valid_spans = false;
  Index tag_layer = 2;
  Index parse_layer = 4;
  Index scorer_size = 128;

  bool translates() const { return model_type == ModelType::seq2seq; }
  bool has_encoder() const { return model_type != ModelType::lm; }
  bool has_decoder() const { return translates() || model_type == ModelType::lm; }
  bool has_rnn_encoder() const { return has_encoder() && encoder_type != EncoderType::transformer; }
  bool has_rnn_decoder() const { return has_decoder() && decoder_type == DecoderType::rnn; }
  bool has_rnn() const { return has_rnn_encoder() || has_rnn_decoder(); }
  bool has_transformer() const {
    return (has_encoder() && encoder_type == EncoderType::transformer) ||
           (has_decoder() && decoder_type != DecoderType::rnn);
  }
  bool has_attention() const { return !has_rnn_decoder() || attention != AttentionType::none; }
  bool has_adapters() const { return transformer.linear.lora_rank > 0; }
  bool has_crf() const { return loglikelihood == Likelihood::sentence; }
  bool is_bidirectional() const { return has_rnn_encoder() && encoder_type != EncoderType::rnn; }

  Index encoder_layers() const { return enc_layers > 0 ? enc_layers : layers; }
  Index decoder_layers() const { return dec_layers > 0 ? dec_layers : layers; }
  Index source_vector_size() const { return word_vec_size > 0 ? word_vec_size : src_word_vec_size; }
  Index target_vector_size() const { return word_vec_size > 0 ? word_vec_size : tgt_word_vec_size; }
  // The hidden size of one direction of the encoder.
  Index encoder_units() const {
    return is_bidirectional() && brnn_merge == RnnEncoder::Merge::concat ? rnn_size / 2 : rnn_size;
  }
  // The number of source tokens that one position of the encoder's output covers.
  Index source_reduction() const;
  // A Transformer encoder has no final states to pass on.
  Bridge::Kind bridge_in_use() const { return has_rnn_encoder() ? bridge : Bridge::Kind::none; }

  // Puts each size in one option, so that two ways to describe the same model compare equal.
  Architecture canonical() const;
  bool operator==(const Architecture&) const = default;

  void describe(OptionSet& v);
  // Refuses options that contradict each other.
  void check() const;

 private:
  void describe_sizes(OptionSet& v);
  void describe_recurrent(OptionSet& v);
  void describe_transformer(OptionSet& v);
  void describe_tagger(OptionSet& v);
  void describe_lisa(OptionSet& v);
};

}  // namespace onmt
