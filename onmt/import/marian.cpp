// Imports MarianMT folders, as Hugging Face's transformers saves them.
#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "onmt/base/log.h"
#include "onmt/import/torch_file.h"
#include "onmt/import/transformer_weights.h"
#include "onmt/text/language.h"
#include "onmt/text/language_tag.h"

namespace onmt {
namespace {

using Json = nlohmann::json;

constexpr double kMarianEpsilon = 1e-5;

// Leaves out settings that are null. A missing optional file gives an empty object.
Json read_json(const std::string& path, bool is_required = true) {
  constexpr int kMaxDepth = 16;
  if (!is_required && !std::filesystem::exists(path)) return Json::object();
  const MappedFile file(path);
  const std::string_view text(reinterpret_cast<const char*>(file.bytes().data()),
                              file.bytes().size());
  const auto keep = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > kMaxDepth) throw damaged_checkpoint(path, "it is nested too deeply");
    return event != Json::parse_event_t::value || !value.is_null();
  };
  Json json = Json::parse(text, keep, /*allow_exceptions=*/false);
  if (!json.is_object()) throw damaged_checkpoint(path, "it is not a JSON object");
  return json;
}

StoredTensors marian_tensors(const std::string& folder) {
  StoredTensors tensors(folder);
  if (const std::string path = folder + "/model.safetensors"; std::filesystem::exists(path)) {
    tensors.add_safetensors(path);
  } else if (const std::string old = folder + "/pytorch_model.bin"; std::filesystem::exists(old)) {
    const TorchFile file(old);
    file.add_tensors(file.root(), "", tensors);
  } else {
    throw InputError("'{}' has neither model.safetensors nor pytorch_model.bin. Fetch one of them.",
                     folder);
  }
  return tensors;
}

Architecture marian_architecture(const std::string& folder, const Json& config) {
  const auto refuse = [&](const std::string& key) {
    return unrepresentable(folder, fmt::format("{} {}", key, config.value(key, Json()).dump()));
  };
  const Json usual = {{"normalize_before", false},
                      {"normalize_embedding", false},
                      {"add_final_layer_norm", false},
                      {"static_position_embeddings", true},
                      {"decoder_attention_heads", config.at("encoder_attention_heads")},
                      {"decoder_ffn_dim", config.at("encoder_ffn_dim")}};
  for (const auto& [key, value] : usual.items())
    if (config.value(key, value) != value) throw refuse(key);
  for (const char* key : {"forced_bos_token_id", "forced_decoder_ids", "quantization_config"})
    if (config.contains(key)) throw refuse(key);

  using Function = Activation::Function;
  const std::map<std::string, Function> functions = {{"relu", Function::relu},
                                                     {"gelu", Function::gelu},
                                                     {"silu", Function::silu},
                                                     {"swish", Function::silu}};
  const auto function = functions.find(config.value("activation_function", "gelu"));
  if (function == functions.end()) throw refuse("activation_function");
  return {.src_eos = true,
          .transformer = {.heads = config.at("encoder_attention_heads"),
                          .norm = {.epsilon = kMarianEpsilon, .position = NormSpec::Position::post},
                          .ffn = {.activation = function->second},
                          .positions = {.kind = PositionSpec::Kind::sinusoidal_marian},
                          .embedding_scale = config.value("scale_embedding", false) ? 0. : 1.}};
}

// A tied table has several names, and may be saved under any of those names.
WordTables marian_tables(StoredTensors& tensors, const Json& config, Index size) {
  const std::string shared = "model.shared.weight", output = "lm_head.weight";
  const std::string source = "model.encoder.embed_tokens.weight";
  const std::string target = "model.decoder.embed_tokens.weight";
  const bool shares = config.value("share_encoder_decoder_embeddings", true);
  const bool ties = config.value("tie_word_embeddings", true);
  const auto first_of = [&](std::initializer_list<std::string> names) {
    const auto found = std::ranges::find_if(names, [&](const auto& n) { return tensors.has(n); });
    return StoredTensors(tensors).take(found != names.end() ? *found : *names.begin(),
                                       StoredTensors::kAny, size);
  };
  WordTables tables;
  tables.source =
      shares ? first_of({source, shared, target, ties ? output : ""}) : first_of({source});
  tables.target =
      shares && !tensors.has(target) ? tables.source : first_of({target, ties ? output : ""});
  tables.output =
      ties && !tensors.has(output) ? tables.target : tensors.take(output, tables.target.rows, size);
  tables.output_bias = tensors.take_bias("final_logits_bias", tables.target.rows);
  for (const std::string& name : {shared, source, target}) tensors.discard(name);
  return tables;
}

ForeignVocabulary marian_vocabulary(const std::string& path, Index rows, const Json& config) {
  std::vector<std::string> tokens(rows);
  const Json ids = read_json(path);
  for (const auto& [token, id] : ids.items()) {
    if (!id.is_number_unsigned() || id >= rows || !tokens[id].empty())
      throw InputError(
          "'{}' gives '{}' the id {}, which is taken or not among the model's {}. Fetch the folder "
          "again.",
          path, token, id.dump(), rows);
    tokens[id] = token;
  }
  const auto token_of = [&](const char* key) {
    const Index id = config.at(key);
    return id >= 0 && id < rows ? tokens[id] : "\n";
  };
  return {tokens, {"<pad>", "<unk>", token_of("decoder_start_token_id"), "</s>"}};
}

Tokenizer marian_tokenizer(const std::string& path, bool is_source) {
  return Tokenizer(
      {.uses_nfc = false,
       .words = WordSplitter(),
       .subwords = SubwordModel::read(path),
       .imported_rules = {.keeps_unknown_pieces = true, .reads_language_tag = is_source}});
}

// Empty for a group of languages, such as "ROMANCE".
std::string marian_language(const Json& tokenizer, const char* key) {
  const auto found = tokenizer.find(key);
  return found != tokenizer.end() && found->is_string() ? iso_language(found->get<std::string>())
                                                        : "";
}

Settings marian_decoding(const Json& config) {
  const Json usual = {{"bad_words_ids", Json::array({Json::array({config.at("pad_token_id")})})},
                      {"suppress_tokens", Json::array()},
                      {"no_repeat_ngram_size", 0},
                      {"repetition_penalty", 1},
                      {"do_sample", false}};
  for (const auto& [key, value] : usual.items())
    if (config.value(key, value) != value)
      log::warning("The decoding setting {} is not carried over, so translations may differ.", key);

  Settings decoding;
  const auto set = [&](const char* name, auto value) {
    decoding[name].values = {fmt::format("{}", value)};
  };
  set("length_penalty", "average");
  set("length_norm", std::clamp(config.value("length_penalty", 1.), 0., 10.));
  if (config.contains("num_beams"))
    set("beam_size", std::clamp<Index>(config.at("num_beams"), 1, 10000));
  // MarianMT's max_length counts the start and end tokens.
  if (config.contains("max_length"))
    set("max_sent_length", std::clamp<Index>(config.at("max_length"), 3, 1'000'000) - 2);
  return decoding;
}

ImportedModel marian_model(const std::string& folder, const Json& config) {
  ImportedModel model{.architecture = marian_architecture(folder, config)};
  const Architecture& a = model.architecture;
  StoredTensors tensors = marian_tensors(folder);
  const TransformerNames::Attention self{"self_attn", "self_attn_layer_norm"};
  take_transformer(tensors,
                   {{"model.encoder.layers", self},
                    {"model.decoder.layers", self, {"encoder_attn", "encoder_attn_layer_norm"}},
                    "q_proj",
                    "k_proj",
                    "v_proj",
                    "out_proj",
                    "fc1",
                    "fc2",
                    "final_layer_norm"},
                   model);
  if (config.at("encoder_layers") != a.enc_layers || config.at("decoder_layers") != a.dec_layers)
    throw damaged_checkpoint(folder, "its weights lack the layers that config.json counts");
  for (const char* stack : {"encoder", "decoder"})  // We compute these sinusoids.
    tensors.discard(fmt::format("model.{}.embed_positions.weight", stack));
  WordTables tables = marian_tables(tensors, config, a.rnn_size);
  tensors.refuse_leftovers();

  const std::string source = folder + "/vocab.json", target = folder + "/target_vocab.json";
  const bool has_two = read_json(folder + "/tokenizer_config.json", false)
                           .value("separate_vocabs", std::filesystem::exists(target));
  const ForeignVocabulary source_words = marian_vocabulary(source, tables.source.rows, config);
  const ForeignVocabulary target_words =
      marian_vocabulary(has_two ? target : source, tables.target.rows, config);
  if (config.at("eos_token_id") != target_words.origins()[kEnd])
    throw unrepresentable(folder, "an eos_token_id other than that of </s>");
  model.set_words(folder, tables, source_words, target_words,
                  marian_tokenizer(folder + "/source.spm", true),
                  marian_tokenizer(folder + "/target.spm", false));
  model.decoding = marian_decoding(config);
  return model;
}

Codec with_usual_tag(const Codec& source, const std::string& tag) {
  if (language_tag_in(tag, source.tokenizer()).empty() || source.vocabulary().id(tag) == kUnknown)
    throw InputError("-src_prefix: {}", unknown_language_tag(tag, source));
  Tokenizer::Parts parts = source.tokenizer().parts();
  parts.imported_rules.prefix = tag;
  return Codec(source.vocabulary(), Tokenizer(std::move(parts)));
}

}  // namespace

ImportedModel read_marian(const std::string& folder, const std::string& language_tag) try {
  if (!std::filesystem::exists(folder + "/config.json"))
    throw InputError(
        "'{}' has no config.json. Name a MarianMT folder, or an OpenNMT-py checkpoint.", folder);
  Json config = read_json(folder + "/config.json");
  if (const std::string type = config.value("model_type", "none"); type != "marian")
    throw unrepresentable(folder, "model_type " + type);
  config.update(read_json(folder + "/generation_config.json", false));
  ImportedModel model = marian_model(folder, config);
  if (!language_tag.empty()) model.source = with_usual_tag(*model.source, language_tag);
  const Json tokenizer = read_json(folder + "/tokenizer_config.json", false);
  model.source = model.source->with_language(marian_language(tokenizer, "source_lang"));
  model.target = model.target->with_language(marian_language(tokenizer, "target_lang"));
  return model;
} catch (const Json::exception& error) {
  throw damaged_checkpoint(
      folder, fmt::format("a setting is missing or of the wrong type ({})", error.what()));
}

}  // namespace onmt
