#include "onmt/import/families.h"

#include <cmath>

namespace onmt {
namespace {

// A config.json, whose errors name the setting.
class Config {
 public:
  Config(const Json& json, const std::string& path) : json_(json), path_(path) {}

  template <class T>
  T value(const char* key, const T& otherwise) const {
    return json_.value(key, otherwise);
  }

  Index size(const char* key, Index otherwise = 0, Index most = 1 << 20) const {
    if (!json_.contains(key) && otherwise > 0) return otherwise;
    const Json found = json_.value(key, Json());
    if (!found.is_number_unsigned() || found < 1 || found > most) refuse(key);
    return found;
  }
  Index layers(const char* key, Index otherwise = 0) const { return size(key, otherwise, 1000); }

  Activation::Function activation(const char* key, const std::string& name) const {
    for (const auto& [known, function] : kActivationNames)
      if (known == name) return function;
    refuse(key);
  }

  void expect(const char* key, const Json& usual) const {
    if (json_.value(key, usual) != usual) refuse(key);
  }
  [[noreturn]] void refuse(const char* key) const {
    throw unrepresentable(path_, fmt::format("{} {:.60}", key, json_.value(key, Json()).dump()));
  }

 private:
  const Json& json_;
  const std::string& path_;
};

TransformerNames t5_names(bool is_gated) {
  const auto stack = [](const std::string& side, const char* feed_forward) {
    return TransformerNames::Stack{
        .layers = side + ".block",
        .self = {"layer.0.SelfAttention", "layer.0.layer_norm"},
        .source = {"layer.1.EncDecAttention", "layer.1.layer_norm"},
        .feed_forward = feed_forward,
        .last_norm = side + ".final_layer_norm",
        .positions = side + ".block.0.layer.0.SelfAttention.relative_attention_bias"};
  };
  return {.encoder = stack("encoder", "layer.1."),
          .decoder = stack("decoder", "layer.2."),
          .query = "q",
          .key = "k",
          .value = "v",
          .output = "o",
          .expansion = is_gated ? "DenseReluDense.wi_0" : "DenseReluDense.wi",
          .gate = "DenseReluDense.wi_1",
          .contraction = "DenseReluDense.wo",
          .feed_forward_norm = "layer_norm"};
}

// T5, flan-T5, mT5 and MADLAD-400.
Family t5_family(const Config& config, bool is_mt5) {
  const std::string form =
      config.value<std::string>("feed_forward_proj", is_mt5 ? "gated-gelu" : "relu");
  const bool is_gated = form.starts_with("gated-");
  const std::string function = form == "gated-gelu" ? "gelu_new" : form.substr(form.find('-') + 1);
  // transformers 5 ties every T5 in its config, and notes in another setting what tying once meant.
  const bool scales_output =
      !is_mt5 && config.value("scale_decoder_outputs", config.value("tie_word_embeddings", true));
  const Index size = config.size("d_model"), layers = config.layers("num_layers");
  return {.architecture = {.enc_layers = layers,
                           .dec_layers = config.layers("num_decoder_layers", layers),
                           .rnn_size = size,
                           .output_bias = false,
                           .transformer =
                               {.heads = config.size("num_heads"),
                                .head_size = config.size("d_kv", 64, 4096),
                                .norm = {.kind = NormSpec::Kind::rms,
                                         .epsilon = config.value("layer_norm_epsilon", 1e-6)},
                                .ffn = {config.size("d_ff"),
                                        config.activation("feed_forward_proj", function), is_gated},
                                .positions = {.kind = PositionSpec::Kind::score_bias,
                                              .buckets =
                                                  config.size("relative_attention_num_buckets", 32),
                                              .max_distance = config.size(
                                                  "relative_attention_max_distance", 128)},
                                .linear = {.has_bias = false},
                                .embedding_scale = 1,
                                .score_scale = 1,
                                .output_scale = scales_output ? 1 / std::sqrt(double(size)) : 1}},
          .names = t5_names(is_gated),
          .prefers_stored_output = true,
          .prompting = Family::Prompting::instructions};
}

// What BART and its kin have in common.
Family bart_like_family(const Config& config, NormSpec::Position norm_position,
                        bool scales_embeddings, const std::string& activation) {
  config.expect("decoder_attention_heads", config.size("encoder_attention_heads"));
  config.expect("decoder_ffn_dim", config.size("encoder_ffn_dim"));
  return {.architecture =
              {.enc_layers = config.layers("encoder_layers"),
               .dec_layers = config.layers("decoder_layers"),
               .rnn_size = config.size("d_model"),
               .transformer = {.heads = config.size("encoder_attention_heads"),
                               .norm = {.epsilon = kBartEpsilon, .position = norm_position},
                               .ffn = {config.size("encoder_ffn_dim"),
                                       config.activation(
                                           "activation_function",
                                           config.value("activation_function", activation))},
                               .embedding_scale =
                                   config.value("scale_embedding", scales_embeddings) ? 0. : 1.}},
          .names = bart_names(),
          .root = "model."};
}

constexpr Index kFairseqPositionOffset = 2;

Family bart_family(const Config& config, NormSpec::Position norm_position,
                   Family::Prompting prompting) {
  Family family = bart_like_family(config, norm_position, /*scales_embeddings=*/false, "gelu");
  TransformerSpec& t = family.architecture.transformer;
  t.norm.on_embeddings = true;
  t.positions = {
      .kind = PositionSpec::Kind::learned,
      .max_positions = config.size("max_position_embeddings", 1024) + kFairseqPositionOffset,
      .offset = kFairseqPositionOffset};
  family.prompting = prompting;
  return family;
}

// M2M100 and NLLB-200.
Family m2m100_family(const Config& config) {
  config.expect("pad_token_id", kFairseqPositionOffset - 1);
  Family family =
      bart_like_family(config, NormSpec::Position::pre, /*scales_embeddings=*/true, "relu");
  family.architecture.output_bias = false;
  family.architecture.transformer.positions = {.kind = PositionSpec::Kind::sinusoidal_fairseq,
                                               .offset = kFairseqPositionOffset};
  family.prompting = Family::Prompting::language_tokens;
  return family;
}

Family marian_family(const Config& config) {
  for (const char* key : {"normalize_before", "normalize_embedding", "add_final_layer_norm"})
    config.expect(key, false);
  config.expect("static_position_embeddings", true);
  Family family =
      bart_like_family(config, NormSpec::Position::post, /*scales_embeddings=*/false, "gelu");
  family.architecture.transformer.positions.kind = PositionSpec::Kind::sinusoidal_marian;
  family.prompting = Family::Prompting::marian_tags;
  return family;
}

}  // namespace

TransformerNames bart_names() {
  const auto stack = [](const std::string& side) {
    return TransformerNames::Stack{.layers = side + ".layers",
                                   .self = {"self_attn", "self_attn_layer_norm"},
                                   .source = {"encoder_attn", "encoder_attn_layer_norm"},
                                   .last_norm = side + ".layer_norm",
                                   .embedding_norm = side + ".layernorm_embedding",
                                   .positions = side + ".embed_positions"};
  };
  return {.encoder = stack("model.encoder"),
          .decoder = stack("model.decoder"),
          .query = "q_proj",
          .key = "k_proj",
          .value = "v_proj",
          .output = "out_proj",
          .expansion = "fc1",
          .contraction = "fc2",
          .feed_forward_norm = "final_layer_norm"};
}

Family family_of(const Json& json, const std::string& path) {
  using Position = NormSpec::Position;
  const Config config(json, path);
  config.expect("quantization_config", nullptr);
  const auto type = config.value<std::string>("model_type", "");
  if (type == "t5" || type == "mt5") return t5_family(config, type == "mt5");
  if (type == "bart") return bart_family(config, Position::post, Family::Prompting::none);
  if (type == "mbart")
    return bart_family(config, Position::pre, Family::Prompting::language_tokens);
  if (type == "m2m_100") return m2m100_family(config);
  if (type == "marian") return marian_family(config);
  throw InputError(
      "'{}' has the model_type '{:.40}'. onmt runs t5, mt5, bart, mbart, m2m_100 and marian; name "
      "a model of one of those.",
      path, type);
}

}  // namespace onmt
