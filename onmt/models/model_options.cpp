#include "onmt/models/model_options.h"

#include <algorithm>
#include <numeric>

#include "onmt/base/option_conflict.h"

namespace onmt {
namespace {

constexpr double kMaxLayers = 1000;
constexpr double kMaxSize = 1 << 20;

Choices<Architecture::AttentionType> attention_choices() {
  using Type = Architecture::AttentionType;
  Choices<Type> choices;
  for (const AttentionVariant& variant : kAttentionVariants)
    choices.emplace_back(variant.name, Type(choices.size()));
  choices.emplace_back("none", Type::none);
  return choices;
}

}  // namespace

void Architecture::describe(OptionSet& v) {
  v.group("Model");
  v("model_type", model_type,
    "A translation model, a tagger, a language model, or a role labeller with a parser.",
    Choices<ModelType>{{"seq2seq", ModelType::seq2seq},
                       {"seqtagger", ModelType::seqtagger},
                       {"lm", ModelType::lm},
                       {"lisa", ModelType::lisa}});
  v("encoder_type", encoder_type,
    "The encoder: recurrent, bidirectional, deep bidirectional, pyramidal, or a Transformer.",
    Choices<EncoderType>{{"rnn", EncoderType::rnn},
                         {"brnn", EncoderType::brnn},
                         {"dbrnn", EncoderType::dbrnn},
                         {"pdbrnn", EncoderType::pdbrnn},
                         {"transformer", EncoderType::transformer}})
      .needs("an encoder; a language model has only a -decoder_type",
             [this] { return has_encoder(); });
  v("decoder_type", decoder_type,
    "The decoder: recurrent, a Transformer, or a Transformer with an SSRU in place of "
    "self-attention.",
    Choices<DecoderType>{{"rnn", DecoderType::rnn},
                         {"transformer", DecoderType::transformer},
                         {"ssru", DecoderType::ssru}})
      .needs("a decoder; a tagger has only an -encoder_type", [this] { return has_decoder(); });
  v("src_eos", src_eos, "The encoder reads </s> after each source, as many imported models do.")
      .needs("-model_type seq2seq", [this] { return translates(); });
  v("start_token", start_token, "The special token that the decoder reads first.",
    Choices<StartToken>{{"bos", StartToken::bos},
                        {"eos", StartToken::eos},
                        {"pad", StartToken::pad},
                        {"unk", StartToken::unk}})
      .needs("-model_type seq2seq", [this] { return translates(); });
  describe_sizes(v);
  describe_recurrent(v);
  describe_transformer(v);
  describe_tagger(v);
  describe_lisa(v);
}

void Architecture::describe_sizes(OptionSet& v) {
  v("layers", layers, "Layers on each side.", between(1, kMaxLayers));
  v("enc_layers", enc_layers, "Encoder layers; 0 follows -layers.", between(0, kMaxLayers))
      .needs("an encoder", [this] { return has_encoder(); });
  v("dec_layers", dec_layers, "Decoder layers; 0 follows -layers.", between(0, kMaxLayers))
      .needs("a decoder", [this] { return has_decoder(); });
  v("rnn_size", rnn_size, "Width of the layers, recurrent or not.", between(1, kMaxSize));
  v("word_vec_size", word_vec_size, "Embedding size on both sides; 0 sets each on its own.",
    between(0, kMaxSize));
  v("src_word_vec_size", src_word_vec_size, "Source embedding size.", between(1, kMaxSize))
      .needs("-word_vec_size 0, in a model with a source",
             [this] { return has_encoder() && word_vec_size == 0; });
  v("tgt_word_vec_size", tgt_word_vec_size, "Target embedding size.", between(1, kMaxSize))
      .needs("-word_vec_size 0, in a model with a decoder",
             [this] { return has_decoder() && word_vec_size == 0; });
  v("feat_merge", feat_merge,
    "Concatenate or add a word's feature embeddings. The result is appended to the word's "
    "embedding.",
    Choices<Embedding::Merge>{{"concat", Embedding::Merge::concat},
                              {"sum", Embedding::Merge::sum}});
  const auto joins = [this] { return feat_merge == Embedding::Merge::concat; };
  v("feat_vec_exponent", feat_vec_exponent,
    "A feature with N values gets an embedding of size N to this power.", between(0, 1))
      .needs("-feat_merge concat", joins);
  v("src_feat_vec_sizes", src_feat_vec_sizes, "Sizes of the source features' embeddings.",
    between(1, kMaxSize))
      .needs("-feat_merge concat", joins);
  v("tgt_feat_vec_sizes", tgt_feat_vec_sizes, "Sizes of the target features' embeddings.",
    between(1, kMaxSize))
      .needs("-feat_merge concat", joins);
  v("feat_vec_size", feat_vec_size, "Size of each feature embedding, when they are added.",
    between(1, kMaxSize))
      .needs("-feat_merge sum", [=] { return !joins(); });
  v("share_embeddings", share_embeddings,
    "One embedding table for both sides. The data must be prepared with -share_vocab.")
      .needs("-model_type seq2seq", [this] { return translates(); });
  v("share_decoder_embeddings", share_decoder_embeddings,
    "Tie the output layer to the target embeddings.")
      .needs("a decoder", [this] { return has_decoder(); });
  v("output_bias", output_bias, "Train the output layer's bias. T5 and M2M100 have none.");
}

void Architecture::describe_recurrent(OptionSet& v) {
  using Merge = RnnEncoder::Merge;
  using Score = SourceAttention::Score;
  const Choices<Merge> merges = {{"sum", Merge::sum}, {"concat", Merge::concat}};
  const auto is_pyramid = [this] {
    return encoder_type == EncoderType::pdbrnn && encoder_layers() > 1;
  };
  constexpr const char* kPyramid = "-encoder_type pdbrnn and two layers";
  const auto reads_source = [this] { return translates() && has_rnn_decoder(); };
  constexpr const char* kReadsSource = "-model_type seq2seq and -decoder_type rnn";

  v.group("Recurrent layers");
  v("rnn_type", rnn_type, "The recurrent cell. ReLU and tanh are plain recurrences.",
    Choices<CellType>{{"LSTM", CellType::lstm},
                      {"GRU", CellType::gru},
                      {"ReLU", CellType::relu},
                      {"tanh", CellType::tanh}})
      .needs("a recurrent encoder or decoder", [this] { return has_rnn(); });
  v("brnn_merge", brnn_merge,
    "Add the encoder's two directions, or concatenate them at half the width each.", merges)
      .needs("-encoder_type brnn, dbrnn or pdbrnn", [this] { return is_bidirectional(); });
  v("pdbrnn_reduction", pdbrnn_reduction,
    "Neighbouring positions that a pyramidal encoder merges after each layer.", between(2, 64))
      .needs(kPyramid, is_pyramid);
  v("pdbrnn_merge", pdbrnn_merge,
    "Add or concatenate the positions that a pyramidal encoder merges.", merges)
      .needs(kPyramid, is_pyramid);
  v("bridge", bridge, "How the encoder's last state becomes the decoder's first.",
    Choices<Bridge::Kind>{{"copy", Bridge::Kind::copy},
                          {"dense", Bridge::Kind::dense},
                          {"dense_nonlinear", Bridge::Kind::dense_nonlinear},
                          {"none", Bridge::Kind::none}})
      .needs("a recurrent encoder and decoder",
             [=, this] { return reads_source() && bridge == bridge_in_use(); });
  v("attention", attention, "Whether the decoder attends to the source.", attention_choices())
      .needs(kReadsSource, reads_source);
  v("global_attention", global_attention, "How attention scores a source word.",
    Choices<Score>{{"general", Score::general},
                   {"dot", Score::dot},
                   {"concat", Score::concat},
                   {"biased_concat", Score::biased_concat}})
      .needs("-attention global, in a recurrent decoder",
             [=, this] { return reads_source() && attention == AttentionType::global; });
  v("input_feed", input_feed, "Feed each step's output to the next step.")
      .needs(kReadsSource, reads_source);
  v("residual", residual, "Add each recurrent layer's input to its output.")
      .needs("three recurrent layers, or two whose input is as wide as their state", [this] {
        if (!has_encoder())
          return has_rnn() && (decoder_layers() > 1 || target_vector_size() == rnn_size);
        if (!has_decoder())
          return has_rnn() &&
                 (encoder_layers() > 1 || source_vector_size() + char_size == rnn_size);
        const Index units = encoder_type >= EncoderType::dbrnn ? rnn_size : encoder_units();
        const bool target_fits = target_vector_size() == rnn_size && !input_feed;
        return (has_rnn_encoder() && encoder_layers() > (source_vector_size() == units ? 1 : 2)) ||
               (has_rnn_decoder() && decoder_layers() > (target_fits ? 1 : 2));
      });
}

void Architecture::describe_transformer(OptionSet& v) {
  using Function = Activation::Function;
  using Kind = PositionSpec::Kind;
  constexpr const char* kTransformer = "-encoder_type or -decoder_type transformer";
  const auto add = [&](auto&&... arguments) -> Option& {
    return v(arguments...).needs(kTransformer, [this] { return has_transformer(); });
  };
  TransformerSpec& t = transformer;
  v.group("Transformers");
  add("heads", t.heads, "Attention heads.", between(1, kMaxSize));
  add("head_size", t.head_size, "Width of a head; with 0 the heads share -rnn_size equally.",
      between(0, 4096));
  add("transformer_ff", t.ffn.size, "Width of the feed-forward networks.", between(1, kMaxSize));
  add("activation", t.ffn.activation, "The feed-forward networks' activation function.",
      Choices<Function>{{"relu", Function::relu},
                        {"gelu", Function::gelu},
                        {"gelu_tanh", Function::gelu_tanh},
                        {"silu", Function::silu}})
      .alias("pos_ffn_activation_fn");
  add("gated_ff", t.ffn.is_gated,
      "Gate the feed-forward networks with a second projection, as in GEGLU.");
  add("linear_bias", t.linear.has_bias, "Give each projection a bias.");
  add("lora_rank", t.linear.lora_rank,
      "Fine-tune with LoRA: freeze the model, and train an adapter of this rank on each "
      "projection.",
      between(0, 1024));
  add("layer_norm", t.norm.kind, "Layer normalisation, or RMSNorm.",
      Choices<NormSpec::Kind>{{"standard", NormSpec::Kind::layer}, {"rms", NormSpec::Kind::rms}});
  add("norm_eps", t.norm.epsilon, "Added to the variance in a norm.", between(1e-20, 1));
  add("norm_position", t.norm.position,
      "Normalise each sublayer's input, or its sum with the residual.",
      Choices<NormSpec::Position>{{"pre", NormSpec::Position::pre},
                                  {"post", NormSpec::Position::post}});
  add("embedding_norm", t.norm.on_embeddings, "Normalise the embeddings before the first layer.");
  add("embedding_scale", t.embedding_scale,
      "Multiplies the embeddings; 0 takes the square root of their size.", at_least(0));
  add("score_scale", t.score_scale, "Multiplies attention scores; 0 takes 1 / sqrt(head size).",
      at_least(0));
  v("output_scale", t.output_scale, "Multiplies the decoder's output.", between(1e-6, 1e6))
      .needs("-decoder_type transformer", [this] { return has_decoder() && !has_rnn_decoder(); });

  PositionSpec& p = t.positions;
  const auto has_bias = [&p] { return p.kind == Kind::score_bias; };
  v("position_encoding", p.kind, "How a Transformer encodes the positions of tokens.",
    Choices<Kind>{{"sinusoidal", Kind::sinusoidal},
                  {"sinusoidal_marian", Kind::sinusoidal_marian},
                  {"sinusoidal_fairseq", Kind::sinusoidal_fairseq},
                  {"learned", Kind::learned},
                  {"rotary", Kind::rotary},
                  {"score_bias", Kind::score_bias},
                  {"none", Kind::none}})
      .as_switch("sinusoidal", "none")
      .needs(kTransformer, [this, &p] { return has_transformer() || p.kind == Kind::none; });
  v("max_pos", p.max_positions,
    "Number of learned positions. Later positions share the last vector.", between(1, kMaxSize))
      .needs("-position_encoding learned", [&p] { return p.kind == Kind::learned; });
  v("position_offset", p.offset, "The first token's position.", between(0, 1000))
      .needs("a Transformer with sinusoidal or learned positions", [=, this, &p] {
        return has_transformer() && !has_bias() && p.kind != Kind::rotary && p.kind != Kind::none;
      });
  v("bias_buckets", p.buckets, "Buckets of relative distance, each with a learned score bias.",
    between(4, 128))
      .needs("-position_encoding score_bias", has_bias);
  v("bias_distance", p.max_distance,
    "Distance beyond which all keys share the last bucket of the score bias.", between(3, 4096))
      .needs("-position_encoding score_bias", has_bias);
}

void Architecture::describe_tagger(OptionSet& v) {
  constexpr const char* kTagger = "-model_type seqtagger";
  const auto tags = [this] { return model_type == ModelType::seqtagger; };

  v.group("Taggers");
  v("char_size", char_size, "Size of each word's character-level embedding; 0 has none.",
    between(0, kMaxSize))
      .needs("-model_type seqtagger or lisa", [this] { return !has_decoder(); });
  v("linear_skips", linear_skips,
    "Each recurrent layer reads a linear map of the last map and the last layer's output.")
      .needs("-model_type seqtagger and -encoder_type rnn",
             [=, this] { return tags() && encoder_type == EncoderType::rnn; });
  v("loglikelihood", loglikelihood, "A softmax for each word, or a CRF over the sentence.",
    Choices<Likelihood>{{"word", Likelihood::word}, {"sentence", Likelihood::sentence}})
      .needs(kTagger, tags);
  v("valid_spans", valid_spans,
    "Write I-X only after B-X or I-X. This is always on for semantic roles.")
      .needs(kTagger, tags);
}

void Architecture::describe_lisa(OptionSet& v) {
  const auto add = [&](auto&&... arguments) {
    v(arguments...).needs("-model_type lisa", [this] { return model_type == ModelType::lisa; });
  };
  v.group("LISA");
  add("tag_layer", tag_layer, "Parts of speech and predicates are predicted after this layer.",
      between(1, kMaxLayers));
  add("parse_layer", parse_layer,
      "Trees are predicted after this layer. One head of the next follows them.",
      between(1, kMaxLayers));
  add("scorer_size", scorer_size, "The rank of the bilinear scorers of relations and roles.",
      between(1, kMaxSize));
}

Index Architecture::source_reduction() const {
  Index tokens = 1;
  for (Index i = 1; i < encoder_layers() && encoder_type == EncoderType::pdbrnn; ++i)
    tokens = std::min<Index>(tokens * pdbrnn_reduction, INT32_MAX);
  return tokens;
}

Architecture Architecture::canonical() const {
  Architecture a = *this;
  a.enc_layers = encoder_layers();
  a.dec_layers = decoder_layers();
  a.src_word_vec_size = source_vector_size();
  a.tgt_word_vec_size = target_vector_size();
  a.layers = a.word_vec_size = 0;
  return a;
}

void Architecture::check() const {
  if (encoder_units() != rnn_size && rnn_size % 2 != 0)
    throw OptionConflict({{"brnn_merge"}},
                         "-brnn_merge concat halves -rnn_size, which is {}. Make it even.",
                         rnn_size);
  if (char_size % 2 != 0)
    throw OptionConflict({{"char_size"}},
                         "Two directions share -char_size, which is {}. Make it even.", char_size);
  if (linear_skips && residual)
    throw OptionConflict({{"residual"}, {"linear_skips"}},
                         "-linear_skips takes the place of -residual. Keep one of them.");
  if (model_type == ModelType::lisa && !has_transformer())
    throw OptionConflict({{"encoder_type", "transformer"}},
                         "LISA needs -encoder_type transformer. -config lisa has a whole recipe.");
  if (model_type == ModelType::lisa && (tag_layer > parse_layer || parse_layer >= encoder_layers()))
    throw OptionConflict(
        {{"parse_layer", std::to_string(std::max<Index>(encoder_layers() - 1, 1))},
         {"tag_layer", std::to_string(parse_layer)}},
        "-parse_layer must be at least -tag_layer, which is {}, and below -layers, which is {}.",
        tag_layer, encoder_layers());
  if (has_adapters() && (has_rnn() || !translates()))
    throw OptionConflict(
        {{"lora_rank"}},
        "-lora_rank needs a translation model that is all Transformer. Use -freeze.");
  if (const PositionSpec& p = transformer.positions; p.max_distance <= p.buckets / 2)
    throw OptionConflict({{"bias_distance"}, {"bias_buckets"}},
                         "-bias_distance must be over half of -bias_buckets, which is {}.",
                         p.buckets);
  const Index heads = transformer.heads;
  const bool is_rotary = transformer.positions.kind == PositionSpec::Kind::rotary;
  if (is_rotary && transformer.head_size % 2 != 0)
    throw OptionConflict(
        {{"position_encoding"}, {"head_size"}},
        "Rotary positions turn pairs of columns, and -head_size is {}. Make it even.",
        transformer.head_size);
  const Index unit = (is_rotary ? 2 : 1) * heads;
  const Index fitting_heads = std::gcd(heads, unit > heads ? rnn_size / 2 : rnn_size);
  if (has_transformer() && transformer.head_size == 0 && rnn_size % unit != 0)
    throw OptionConflict({{"heads", std::to_string(fitting_heads)},
                          {"position_encoding"},
                          {"rnn_size", std::to_string(round_up(rnn_size, unit))}},
                         "-heads {} cannot share -rnn_size {}{}. Set -rnn_size {}.", heads,
                         rnn_size, unit > heads ? " in the pairs that rotary positions turn" : "",
                         round_up(rnn_size, unit));
  const bool has_bridge = translates() && has_rnn_decoder();
  if (has_bridge && bridge_in_use() == Bridge::Kind::copy && encoder_layers() != decoder_layers())
    throw OptionConflict(
        {{"dec_layers", std::to_string(encoder_layers())},
         {"enc_layers", std::to_string(decoder_layers())},
         {"layers", std::to_string(std::max(enc_layers, dec_layers))}},
        "-bridge copy cannot join {} encoder layers to {} decoder layers. Use -bridge dense.",
        encoder_layers(), decoder_layers());
  if (has_bridge && bridge_in_use() == Bridge::Kind::none && attention == AttentionType::none)
    throw OptionConflict(
        {{"bridge"}, {"attention"}},
        "With -bridge none and -attention none the decoder never sees the source. Keep one of "
        "them.");
  if (share_embeddings && source_vector_size() != target_vector_size())
    throw OptionConflict(
        {{"share_embeddings"}},
        "-share_embeddings needs one embedding size, not {} and {}. Set -word_vec_size.",
        source_vector_size(), target_vector_size());
  if (share_decoder_embeddings && target_vector_size() != rnn_size)
    throw OptionConflict(
        {{"word_vec_size", std::to_string(rnn_size)}, {"share_decoder_embeddings"}},
        "-share_decoder_embeddings needs target embeddings as wide as -rnn_size. Set "
        "-word_vec_size {}.",
        rnn_size);
}

}  // namespace onmt
