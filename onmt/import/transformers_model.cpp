#include "onmt/import/transformers_model.h"

#include <filesystem>

#include "onmt/base/log.h"
#include "onmt/import/generation_settings.h"
#include "onmt/import/peft_adapter.h"
#include "onmt/import/pickle.h"

namespace onmt {
namespace {

// A model card starts with YAML that has a line such as "license: mit".
std::string license_of(TransformersFolder& folder) {
  const std::optional<std::string> card = folder.find("README.md");
  if (!card) return "";
  const MappedFile file(*card);
  std::string_view text(reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size());
  text = text.substr(0, text.starts_with("---") ? text.find("\n---") : 0);
  constexpr std::string_view kKey = "\nlicense:";
  const std::size_t key = text.find(kKey);
  const std::size_t start =
      key == std::string_view::npos ? key : text.find_first_not_of(" \r\n-\"'[", key + kKey.size());
  if (start == std::string_view::npos) return "";
  return std::string(
      text.substr(start, std::min<std::size_t>(text.find_first_of("\r\n\"']", start) - start, 60)));
}

void log_license(const TransformersFolder& folder, const std::string& license) {
  if (folder.repository() == nullptr) return;
  if (license.empty())
    log::warning("The card of {} names no licence. Check that you may use the model.",
                 folder.name());
  else if (license.find("-nc") != std::string::npos)
    log::warning("The licence of {} is {}, which forbids commercial use.", folder.name(), license);
  else
    log::info("The licence of {} is {}.", folder.name(), license);
}

// A model that was saved without its output layer has no root in its tensors' names.
void normalize_tensor_names(StoredTensors& tensors, const Family& family) {
  for (const std::string& name : tensors.names()) {
    const bool is_computed =
        family.architecture.transformer.positions.kind != PositionSpec::Kind::learned &&
        name.find(".embed_positions.") != std::string::npos;
    if (is_computed || name.ends_with("coder.version") ||
        name.ends_with("EncDecAttention.relative_attention_bias.weight"))
      tensors.discard(name);
    else if (name.starts_with("encoder.") || name.starts_with("decoder.") ||
             name == "shared.weight")
      tensors.move_from(tensors, name, family.root + name);
  }
}

// A tied table has several names, and may be stored under any of them.
WordTables take_word_tables(StoredTensors& tensors, const Family& family, const Json& config) {
  const std::string shared = family.shared_table(), source = family.source_table();
  const std::string target = family.target_table(), output = Family::kOutputTable;
  Weights stored;
  for (const std::string& name : {shared, source, target, output})
    if (tensors.has(name))
      stored[name] = tensors.take(name, StoredTensors::kAny, family.architecture.rnn_size);
  const auto first_of = [&](std::initializer_list<std::string> names) {
    for (const std::string& name : names)
      if (stored.contains(name)) return stored[name];
    return tensors.take(*names.begin(), 0, 0);  // Throws the error for a missing tensor.
  };

  const bool ties = config.value("tie_word_embeddings", true);
  const bool shares = config.value("share_encoder_decoder_embeddings", true);
  WordTables tables;
  tables.source =
      shares ? first_of({source, shared, target, ties ? output : ""}) : first_of({source});
  tables.target =
      shares && !stored.contains(target) ? tables.source : first_of({target, ties ? output : ""});
  const bool has_own_output = !ties || (family.prefers_stored_output && stored.contains(output));
  tables.output = has_own_output ? first_of({output}) : tables.target;
  if (!has_own_output && stored.contains(output) && !(stored[output] == tables.target))
    log::warning("'{}' ties its output layer to the embeddings, so its different '{}' is ignored.",
                 tensors.path(), output);
  if (tables.output.rows() != tables.target.rows())
    throw unrepresentable(tensors.path(),
                          fmt::format("the tensor '{}' with {} rows, not {}", output,
                                      tables.output.rows(), tables.target.rows()));
  tables.output_bias = tensors.take_bias(Family::kOutputBias, tables.target.rows());
  return tables;
}

// A setting that is a token's id, or a list of one. Empty if it is absent.
std::string token_named_by(const Json& settings, const char* key,
                           const std::vector<std::string>& tokens, const std::string& path) {
  Json id = settings.value(key, Json());
  if (id.is_null()) return "";
  if (id.is_array() && id.size() == 1) id = Json(id[0]);
  if (!id.is_number_unsigned() || id >= tokens.size() || tokens[id].empty())
    throw unrepresentable(path, fmt::format("{} {:.40}", key, id.dump()));
  return tokens[id];
}

class TransformersImporter {
 public:
  explicit TransformersImporter(TransformersFolder& folder)
      : folder_(folder),
        config_path_(folder.path("config.json")),
        config_(folder.json("config.json")),
        family_(family_of(config_, config_path_)),
        settings_(generation_settings(config_, folder.optional_json("generation_config.json"))),
        tokenizer_(folder, family_),
        model_{.architecture = family_.architecture} {
    if (tokenizer_.settings().value("tokenizer_class", "").starts_with("MBartTokenizer"))
      throw unrepresentable(folder.name(), "the tokenizer of mBART-25");
    try {
      with_settings(Architecture{}, to_settings(family_.architecture));
    } catch (const InputError& error) {
      throw InputError("'{}' describes a model that onmt cannot run: {}", config_path_,
                       error.what());
    }
  }

  ImportedModel read(TransformersFolder* adapter) && {
    const std::string license = license_of(folder_);
    log_license(folder_, license);
    StoredTensors tensors = folder_.tensors("model", "pytorch_model");
    normalize_tensor_names(tensors, family_);
    if (adapter != nullptr) {
      const std::vector<std::string> changed = merge_adapter(*adapter, tensors);
      if (std::ranges::count(changed, Family::kOutputTable) > 0)
        config_["tie_word_embeddings"] = false;
      model_.origin_metadata["retrained"] = "1";
    }
    take_transformer(tensors, family_.names, model_);
    const WordTables tables = take_word_tables(tensors, family_, config_);
    tensors.refuse_leftovers();
    set_words(tables);

    const hub::Repository* repository = folder_.repository();
    model_.origin_metadata["name"] = repository != nullptr
                                         ? repository->id()
                                         : std::filesystem::canonical(folder_.name()).string();
    if (!license.empty()) model_.origin_metadata["license"] = license;
    for (const auto& [file, text] : folder_.texts()) model_.origin_texts["file." + file] = text;
    return std::move(model_);
  }

 private:
  void set_words(const WordTables& tables) {
    const BySide<std::vector<std::string>> tokens = {
        tokenizer_.tokens(kSource, tables.source.rows()),
        tokenizer_.tokens(kTarget, tables.target.rows())};
    const auto token = [&](const char* key) {
      return token_named_by(settings_, key, tokens[kTarget], config_path_);
    };
    if (token("eos_token_id") != "</s>")
      throw unrepresentable(config_path_, "an eos_token_id other than that of </s>");
    const std::string pad = token("pad_token_id");
    std::string start = token("decoder_start_token_id");
    if (start.empty()) start = pad;

    // In the order of StartToken. A model that has no <s> gets a copy of its start token there.
    std::array<std::string, 4> specials = {pad, "<unk>", "<s>", "</s>"};
    if (std::ranges::count(tokens[kTarget], "<s>") == 0 || std::ranges::count(specials, start) == 0)
      specials[kBegin] = tokenizer_.our_name(start);
    model_.architecture.start_token =
        StartToken(std::ranges::find(specials, tokenizer_.our_name(start)) - specials.begin());

    const ForeignVocabulary source = vocabulary_of(kSource, tokens[kSource], specials);
    const ForeignVocabulary target = vocabulary_of(kTarget, tokens[kTarget], specials);
    model_.set_words(folder_.name(), tables, source, target, tokenizer_.tokenizer(kSource),
                     tokenizer_.tokenizer(kTarget));
    set_generation(settings_, family_, tokenizer_, token("forced_bos_token_id"), model_);
  }

  ForeignVocabulary vocabulary_of(Side side, const std::vector<std::string>& tokens,
                                  const std::array<std::string, 4>& specials) {
    const bool hides_unused =
        tokenizer_.tokenizer(side).parts().imported_rules.hides_special_tokens;
    std::vector<std::string> names;
    names.reserve(tokens.size());
    for (const std::string& token : tokens)
      names.push_back(token.empty() && hides_unused
                          ? fmt::format("{}unused{}", kControlMark, names.size())
                          : tokenizer_.our_name(token));
    ForeignVocabulary words(names,
                            {specials[kPad], specials[kUnknown], specials[kBegin], specials[kEnd]});
    model_.origin_texts[fmt::format("{}_tokens", kSideNames[side])] =
        Json{{"tokens", tokens}, {"ids", words.origins()}}.dump();
    return words;
  }

  TransformersFolder& folder_;
  std::string config_path_;
  Json config_;
  Family family_;
  Json settings_;
  TransformersTokenizer tokenizer_;
  ImportedModel model_;
};

}  // namespace

ImportedModel read_transformers(TransformersFolder& folder, const std::string& base) try {
  // On the hub, the first request must find the commit, and most models are no adapters.
  const bool is_adapter = (folder.repository() == nullptr || !folder.find("config.json")) &&
                          folder.find(kAdapterConfig);
  if (!is_adapter && !base.empty())
    throw InputError("-base is for a PEFT adapter, and '{}' is none. Leave it out.", folder.name());
  if (!is_adapter) return TransformersImporter(folder).read(nullptr);

  const bool may_fetch = folder.repository() != nullptr || !base.empty();
  TransformersFolder model(base.empty() ? base_model_of(folder) : base, may_fetch);
  if (!may_fetch && !model.find("config.json"))
    throw InputError(
        "The adapter '{0}' needs the model '{1}', which is not at hand. Name it: onmt-model import "
        "{0} -base {1}",
        folder.name(), model.name());
  model.overlay(folder);
  return TransformersImporter(model).read(&folder);
} catch (const Json::exception& error) {
  throw damaged_checkpoint(
      folder.name(), fmt::format("a setting in its JSON files is missing or of the wrong type ({})",
                                 error.what()));
}

}  // namespace onmt
