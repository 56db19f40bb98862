// Folders for transformers, and adapters for PEFT. An imported model goes back to its own family.
// One of ours becomes a Marian model if it is post-norm, and a Pegasus model if it is pre-norm.
#include <cmath>
#include <set>

#include "onmt/export/formats.h"
#include "onmt/export/tokenizer_files.h"
#include "onmt/import/peft_adapter.h"
#include "onmt/search/decoding_options.h"

namespace onmt {
namespace {

void add_modules(ArchiveWriter& archive, const Weights& weights, const TransformerNames& names,
                 const Architecture& a) {
  for (const ModuleLink& link : module_links(names, a)) {
    const std::string weight = link.theirs + ".weight", bias = link.theirs + ".bias";
    const auto our_bias = weights.find(link.ours + ".bias");
    if (link.kind == ModuleLink::Kind::table) {
      add_weight(archive, weight, weights.at(link.ours));
    } else if (link.kind == ModuleLink::Kind::norm) {
      add_weight(archive, weight, weights.at(link.ours + ".gain"), {link.cols});
      if (our_bias != weights.end()) add_weight(archive, bias, our_bias->second, {link.cols});
    } else {
      const Index first = link.part * link.rows;
      add_weight(archive, weight, weights.at(link.ours + ".weight").slice(first, link.rows));
      if (our_bias != weights.end())
        add_weight(archive, bias, our_bias->second.columns(first, link.rows), {link.rows});
    }
  }
}

// `tables` has its rows in the export's order.
void add_tables(ArchiveWriter& archive, const std::string& prefix, const WordTables& tables,
                const Family& family, bool is_one_table) {
  add_weight(archive, prefix + family.shared_table(), tables.source);
  if (is_one_table) return;
  add_weight(archive, prefix + family.source_table(), tables.source);
  add_weight(archive, prefix + family.target_table(), tables.target);
  add_weight(archive, prefix + Family::kOutputTable, tables.output);
}

bool has_one_table(const Architecture& a) {
  return a.share_embeddings && a.share_decoder_embeddings;
}

WordTables in_order(const WordTables& ours, const std::vector<Index>& sources,
                    const std::vector<Index>& targets) {
  return {ours.source.with_rows(sources), ours.target.with_rows(targets),
          ours.output.with_rows(targets), ours.output_bias.with_rows(targets)};
}

WordTables in_original_order(const ExportedModel& model) {
  return in_order(model.word_tables(), model.tokens(kSource).rows, model.tokens(kTarget).rows);
}

Json original_json(const ExportedModel& model, const std::string& file) {
  const auto found = model.origin()->files.find(file);
  return found == model.origin()->files.end() ? Json::object()
                                              : parse_json_object(found->second, file);
}

// The model's decoding options, and for a fine-tuned model its target's language token.
Json generation_config(const ExportedModel& model, Json config) {
  const auto decoding = with_settings(DecodingOptions{}, model.file().decoding());
  const auto direction = Directions(model.codec(kSource), model.codec(kTarget)).find({});
  if (direction && !direction->prompt.before_target.empty())
    config["forced_bos_token_id"] = model.tokens(kTarget).id_of(direction->prompt.before_target[0]);
  const PromptTemplates* prompts = model.codec(kSource).prompts();
  const Index extra = prompts != nullptr && !prompts->list[0].before_target.empty() ? 2 : 1;
  config.erase("_from_model_config");
  config["num_beams"] = decoding.beam_size;
  config["max_length"] =
      decoding.max_sent_length + extra + Index(config.contains("forced_eos_token_id"));
  config["min_length"] = std::max<Index>(decoding.min_length, 1) + extra;
  config["no_repeat_ngram_size"] = decoding.block_ngram_repeat;
  if (decoding.beam_size > 1)
    config["length_penalty"] = decoding.length_norm.value_or(
        decoding.length_penalty == DecodingOptions::LengthPenalty::average ? 1 : 0);
  return config;
}

ExportedFiles in_own_family(const ExportedModel& model) {
  const Architecture& a = model.architecture();
  Json config = original_json(model, "config.json"),
       generation = original_json(model, "generation_config.json");
  const Family family = family_of(config, "config.json");
  const WordTables tables = in_original_order(model);
  ExportedFiles files;
  ArchiveWriter& archive = files.add_safetensors("model.safetensors");
  add_modules(archive, model.weights(), family.names, a);
  add_tables(archive, "", tables, family, has_one_table(a));
  if (a.output_bias)
    add_weight(archive, Family::kOutputBias, tables.output_bias, {1, tables.output_bias.rows()});

  config["vocab_size"] = tables.source.rows();
  if (config.contains("decoder_vocab_size")) config["decoder_vocab_size"] = tables.target.rows();
  if (!family.prefers_stored_output) config["tie_word_embeddings"] = a.share_decoder_embeddings;
  // transformers 5 decides from tie_word_embeddings whether a T5 scales its output.
  if (family.prefers_stored_output) config["tie_word_embeddings"] = a.transformer.output_scale != 1;
  for (const char* key : {"dtype", "torch_dtype"})
    if (config.contains(key)) config[key] = "float32";
  for (const char* key : {"decoder_start_token_id", "eos_token_id", "pad_token_id",
                          "forced_eos_token_id", "bad_words_ids"})
    if (config.contains(key)) generation.emplace(key, config[key]);
  files.add_text("config.json", config.dump(2));
  files.add_text("generation_config.json", generation_config(model, generation).dump(2));
  add_original_tokenizer(model, files);
  return files;
}

void expect_plain_variant(const ExportedModel& model) {
  model.expect_plain_transformer("transformers");
  const TransformerSpec& t = model.architecture().transformer;
  const auto refuse_if = [&](bool has_it, std::string_view what) {
    if (has_it)
      throw model.refusal("transformers' Marian and Pegasus", what, "Export it to ctranslate2.");
  };
  refuse_if(t.positions.kind == PositionSpec::Kind::rotary, "rotary positions");
  refuse_if(t.positions.kind == PositionSpec::Kind::score_bias, "a score bias");
  refuse_if(t.norm.kind == NormSpec::Kind::rms, "RMSNorm");
  refuse_if(t.norm.on_embeddings, "a norm on its embeddings");
  refuse_if(t.ffn.is_gated, "gated feed-forward networks");
  refuse_if(t.head_size > 0 && t.head_size * t.heads != model.architecture().rnn_size,
            "its own -head_size");
  refuse_if(
      t.score_scale > 0 || t.output_scale != 1 || (t.embedding_scale > 0 && t.embedding_scale != 1),
      "its own scales");
}

// transformers fixes LayerNorm's epsilon. A norm with that epsilon gives our result if its input is
// `factor` times ours, so the whole residual stream is scaled. The decoder's last norm makes up for
// the scaled table in the output layer. Missing biases become zeros.
Weights with_scaled_stream(const ExportedModel& model, float factor) {
  const Architecture& a = model.architecture();
  const bool is_pre_norm = a.transformer.norm.position == NormSpec::Position::pre;
  const std::string last_norm =
      is_pre_norm ? "decoder.norm"
                  : fmt::format("decoder.{}.feed_forward.norm", a.decoder_layers() - 1);
  Weights scaled = model.weights();
  for (const auto& [name, weight] : model.weights()) {
    if (!name.starts_with("encoder.") && !name.starts_with("decoder.")) continue;
    const std::string module = name.substr(0, name.rfind('.'));
    if (name.ends_with(".weight"))
      scaled.try_emplace(module + ".bias", Weight::zeros(1, weight.rows()));
    const bool writes_stream = module != last_norm && (module.ends_with(".output") ||
                                                       (!is_pre_norm && module.ends_with(".norm")));
    if (writes_stream)
      scaled[name] = weight.scaled(factor);
    else if (module == last_norm || (!is_pre_norm && name.ends_with(".weight")))
      scaled[name] = weight.scaled(1 / factor);
  }
  return scaled;
}

// One numbering serves both sides. A token that a side lacks is <unk> there, and is never written.
WordTables joint_tables(const ExportedModel& model, const std::vector<std::string>& tokens,
                        float factor) {
  BySide<std::vector<Index>> rows;
  for (const Side side : kSides)
    for (Index id = 0; id < std::ssize(tokens); ++id)
      rows[side].push_back(id <= kEnd ? id : model.codec(side).vocabulary().id(tokens[id]));
  const WordTables tables = in_order(model.word_tables(), rows[kSource], rows[kTarget]);
  std::vector<float> bias = tables.output_bias.values();
  for (std::size_t id = kEnd + 1; id < bias.size(); ++id)
    if (rows[kTarget][id] == kUnknown) bias[id] = kBannedBias;
  return {tables.source.scaled(factor),
          tables.target.scaled(factor),
          tables.output.scaled(factor),
          {1, std::ssize(tokens), std::move(bias)}};
}

Json marian_or_pegasus_config(const Architecture& a, Index tokens, Index positions) {
  const TransformerSpec& t = a.transformer;
  const bool is_pre_norm = t.norm.position == NormSpec::Position::pre;
  Json config = {
      {"model_type", is_pre_norm ? "pegasus" : "marian"},
      {"architectures",
       Json::array({is_pre_norm ? "PegasusForConditionalGeneration" : "MarianMTModel"})},
      {"is_encoder_decoder", true},
      {"tokenizer_class", "PreTrainedTokenizerFast"},
      {"vocab_size", tokens},
      {"d_model", a.rnn_size},
      {"encoder_layers", a.encoder_layers()},
      {"decoder_layers", a.decoder_layers()},
      {"activation_function", std::ranges::find(kActivationNames, t.ffn.activation,
                                                [](const auto& entry) { return entry.second; })
                                  ->first},
      {"max_position_embeddings", positions},
      {"scale_embedding", t.embedding_scale == 0},
      {"tie_word_embeddings", has_one_table(a)},
      {"forced_eos_token_id", nullptr}};
  for (const std::string stack : {"encoder", "decoder"}) {
    config[stack + "_attention_heads"] = t.heads;
    config[stack + "_ffn_dim"] = t.ffn.size;
  }
  return config;
}

ExportedFiles as_marian_or_pegasus(const ExportedModel& model) {
  expect_plain_variant(model);
  Architecture a = model.architecture();
  ExportedFiles files;
  std::vector<std::string> tokens = model.tokens(kSource).names;
  for (const std::string& token : std::span(model.tokens(kTarget).names).subspan(kEnd + 1))
    if (model.codec(kSource).vocabulary().id(token) == kUnknown) tokens.push_back(token);
  add_tokenizer_json(model, tokens, files);

  const auto factor = float(std::sqrt(kBartEpsilon / a.transformer.norm.epsilon));
  const Family family{.names = bart_names(), .root = "model."};
  const WordTables tables = joint_tables(model, tokens, factor);
  ArchiveWriter& archive = files.add_safetensors("model.safetensors");
  a.transformer.positions.kind = PositionSpec::Kind::none;  // They are added below, of any kind.
  add_modules(archive, with_scaled_stream(model, factor), family.names, a);
  add_tables(archive, "", tables, family, has_one_table(a));
  add_weight(archive, Family::kOutputBias, tables.output_bias);
  for (const std::string stack : {"encoder", "decoder"})
    add_weight(archive, fmt::format("model.{}.embed_positions.weight", stack),
               model.position_table(stack).scaled(factor));

  const Json ids = {{"pad_token_id", kPad},
                    {"eos_token_id", kEnd},
                    {"decoder_start_token_id", int(a.start_token)}};
  Json config =
      marian_or_pegasus_config(a, std::ssize(tokens), model.position_table("encoder").rows());
  config.update(ids);
  files.add_text("config.json", config.dump(2));
  files.add_text("generation_config.json", generation_config(model, ids).dump(2));
  return files;
}

}  // namespace

ExportedFiles transformers_files(const ExportedModel& model) {
  return model.origin() ? in_own_family(model) : as_marian_or_pegasus(model);
}

ExportedFiles peft_files(const ExportedModel& model) {
  const Architecture& a = model.architecture();
  if (!a.has_adapters())
    throw InputError(
        "'{}' has no adapters. Train them with -lora_rank, or export it to transformers.",
        model.file().archive().path());
  if (!model.origin() || model.origin()->is_retrained)
    throw model.refusal("PEFT", "a base model that transformers lacks",
                        "Export it to transformers.");
  const Family family = family_of(original_json(model, "config.json"), "config.json");
  const Index rank = a.transformer.linear.lora_rank;
  const std::string root(kAdapterRoot);

  ExportedFiles files;
  ArchiveWriter& archive = files.add_safetensors("adapter_model.safetensors");
  std::set<std::string> modules;
  for (const ModuleLink& link : module_links(family.names, a)) {
    if (link.kind != ModuleLink::Kind::projection) continue;
    modules.insert(link.theirs.substr(link.theirs.rfind('.') + 1));
    add_weight(archive, root + link.theirs + ".lora_A.weight",
               model.adapters().at(link.ours + ".lora_a").slice(link.part * rank, rank));
    add_weight(archive, root + link.theirs + ".lora_B.weight",
               model.adapters().at(fmt::format("{}.lora_b{}", link.ours, link.part)));
  }
  // New tokens have rows of their own, so the embeddings go along, as they do in PEFT.
  if (model.has_new_tokens())
    add_tables(archive, root, in_original_order(model), family, has_one_table(a));
  add_original_tokenizer(model, files);
  files.add_text(kAdapterConfig, Json{{"peft_type", "LORA"},
                                      {"task_type", "SEQ_2_SEQ_LM"},
                                      {"base_model_name_or_path", model.origin()->name},
                                      {"r", rank},
                                      {"lora_alpha", rank},
                                      {"target_modules", modules},
                                      {"bias", "none"},
                                      {"inference_mode", true}}
                                     .dump(2));
  return files;
}

}  // namespace onmt
