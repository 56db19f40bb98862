#include "onmt/export/tokenizer_files.h"

#include <boost/beast/core/detail/base64.hpp>
#include <set>

#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/import/peft_adapter.h"
#include "onmt/text/language_tag.h"

namespace onmt {
namespace {

using PieceType = SentencePieceFile::Type;

// In a unigram model, such a piece is used only where there is no other.
constexpr float kLastResortScore = -100;

Json added_token(const std::string& text, Index id, bool is_special) {
  return {{"id", id},        {"content", text}, {"special", is_special}, {"single_word", false},
          {"lstrip", false}, {"rstrip", false}, {"normalized", false}};
}

// Added tokens are numbered after the vocabulary, so the earlier ones must move into it too.
void extend_tokenizer_json(const ExportedModel& model, Json& whole) {
  const ExportedTokens& tokens = model.tokens(kSource);
  std::map<std::string, float> scores;
  for (const auto& piece : model.codec(kSource).tokenizer().subwords().pieces())
    scores[piece.text] = piece.score;
  Json& vocabulary = whole.at("model").at("vocab");
  for (Index id = std::ssize(vocabulary); id < tokens.end_of_new; ++id) {
    const std::string& name = tokens.names[id];
    if (vocabulary.is_array())
      vocabulary.push_back({name, scores.contains(name) ? scores[name] : kLastResortScore});
    else if (id < tokens.first_new || first_character(name) == name)
      vocabulary[name] = id;
    else
      throw model.refusal("its tokenizer.json", "BPE pieces from -update_vocab merge",
                          "Fine-tune without that option.");
  }
}

void add_new_tokens(const ExportedModel& model, std::map<std::string, std::string>& texts) {
  const auto edit = [&](const std::string& file, const auto& change) {
    Json json = texts.contains(file) ? parse_json_object(texts[file], file) : Json::object();
    change(json);
    texts[file] = json.dump();
  };
  const auto add_ids = [&](const std::string& file, const ExportedTokens& tokens) {
    edit(file, [&](Json& ids) {
      for (Index id = tokens.first_new; id < tokens.end_of_new; ++id) ids[tokens.names[id]] = id;
    });
  };
  if (texts.contains("tokenizer.json"))
    return edit("tokenizer.json", [&](Json& whole) { extend_tokenizer_json(model, whole); });
  if (texts.contains("source.spm")) {
    add_ids("vocab.json", model.tokens(kSource));
    if (texts.contains("target_vocab.json")) add_ids("target_vocab.json", model.tokens(kTarget));
    for (const Side side : kSides)
      texts[fmt::format("{}.spm", kSideNames[side])] =
          model.codec(side).tokenizer().subwords().serialized();
    return;
  }
  log::warning("The new characters become added tokens, around which transformers writes spaces.");
  const ExportedTokens& tokens = model.tokens(kSource);
  add_ids("added_tokens.json", tokens);
  edit("tokenizer_config.json", [&](Json& settings) {
    for (Index id = tokens.first_new;
         id < tokens.end_of_new && settings.contains("added_tokens_decoder"); ++id)
      settings["added_tokens_decoder"][std::to_string(id)] = {{"content", tokens.names[id]},
                                                              {"special", false}};
  });
}

// Each way to make a piece of two others, the piece with the highest score first.
Json merges_of(std::vector<SentencePieceFile::Piece> pieces, const Json& ids) {
  std::ranges::stable_sort(pieces, std::greater(), &SentencePieceFile::Piece::score);
  Json merges = Json::array();
  for (const auto& [text, score, type] : pieces)
    for (std::size_t cut = 1;
         cut < text.size() && (type == PieceType::normal || type == PieceType::unused); ++cut)
      if (starts_a_character(text[cut]) && ids.contains(text.substr(0, cut)) &&
          ids.contains(text.substr(cut)))
        merges.push_back(Json::array({text.substr(0, cut), text.substr(cut)}));
  return merges;
}

Json splitting_model(const Codec& source, const SentencePieceFile& file,
                     std::vector<std::string>& tokens) {
  Json ids = Json::object();
  for (std::size_t id = 0; id < tokens.size(); ++id) ids[tokens[id]] = id;
  if (!source.tokenizer().has_subwords())
    return {{"type", "WordLevel"}, {"vocab", ids}, {"unk_token", "<unk>"}};
  if (file.is_bpe) {
    for (const auto& piece : file.pieces)
      if (piece.type == PieceType::unused && ids.emplace(piece.text, tokens.size()).second)
        tokens.push_back(piece.text);
    return {
        {"type", "BPE"},        {"vocab", ids},     {"merges", merges_of(file.pieces, ids)},
        {"unk_token", "<unk>"}, {"fuse_unk", true}, {"byte_fallback", source.has_byte_fallback()}};
  }
  Json vocabulary = Json::array();
  for (const std::string& token : tokens) vocabulary.push_back({token, kLastResortScore});
  for (const auto& piece : file.pieces)
    if (piece.type == PieceType::normal && ids.contains(piece.text))
      vocabulary[ids[piece.text].get<std::size_t>()][1] = piece.score;
  return {{"type", "Unigram"},
          {"vocab", vocabulary},
          {"unk_id", kUnknown},
          {"byte_fallback", source.has_byte_fallback()}};
}

Json normalizer_of(const Tokenizer& tokenizer, const std::string& character_map) {
  namespace base64 = boost::beast::detail::base64;
  Json steps = Json::array();
  if (tokenizer.parts().uses_nfc) steps.push_back({{"type", "NFC"}});
  if (!character_map.empty()) {
    std::string digits(base64::encoded_size(character_map.size()), '\0');
    base64::encode(digits.data(), character_map.data(), character_map.size());
    steps.push_back({{"type", "Precompiled"}, {"precompiled_charsmap", digits}});
  }
  return {{"type", "Sequence"}, {"normalizers", steps}};
}

}  // namespace

SentencePieceFile sentencepiece_file_of(const Codec& codec) {
  SentencePieceFile file = SentencePieceFile::parse(codec.tokenizer().subwords().serialized());
  const Vocabulary& vocabulary = codec.vocabulary();
  const bool splits_unknown = !codec.tokenizer().parts().imported_rules.keeps_unknown_pieces;
  std::set<std::string, std::less<>> listed;
  for (auto& [text, score, type] : file.pieces) {
    listed.insert(text);
    if (type == PieceType::normal && splits_unknown && vocabulary.id(text) == kUnknown)
      type = PieceType::unused;
  }
  for (auto id = TokenId(kSpecialTokens.size()); id < vocabulary.size(); ++id) {
    const std::string_view token = vocabulary.token(id);
    if (listed.contains(token) || is_blank(token)) continue;
    if (codec.is_fallback(id))
      file.pieces.push_back({std::string(token), 0, PieceType::byte});
    else if (first_character(token) == token && splits_unknown)
      file.pieces.push_back(
          {std::string(token), file.is_bpe ? -float(file.pieces.size()) : kLastResortScore});
  }
  return file;
}

void add_original_tokenizer(const ExportedModel& model, ExportedFiles& files) {
  std::map<std::string, std::string> texts = model.origin()->files;
  for (const char* other : {"config.json", "generation_config.json", kAdapterConfig})
    texts.erase(other);
  if (model.has_new_tokens()) add_new_tokens(model, texts);
  if (!texts.contains("tokenizer.json")) files.supersede("tokenizer.json");
  for (auto& [name, text] : texts) files.add_text(name, std::move(text));
}

void add_tokenizer_json(const ExportedModel& model, std::vector<std::string>& tokens,
                        ExportedFiles& files) {
  const Codec& source = model.codec(kSource);
  const Tokenizer& tokenizer = source.tokenizer();
  if (tokenizer.has_rules() || model.codec(kTarget).tokenizer().has_rules() ||
      tokenizer.has_subwords() != model.codec(kTarget).tokenizer().has_subwords())
    throw model.refusal("transformers", "OpenNMT's tokenizer, or subwords on one side only",
                        "Export it to ctranslate2.");
  const Tokenizer::ImportedRules& rules = tokenizer.parts().imported_rules;
  if (!rules.prefix.empty() || !rules.suffix.empty())
    log::warning(
        "The export does not add '{}' before each source, or '{}' after it. Do so yourself.",
        rules.prefix, rules.suffix);

  const SentencePieceFile file =
      tokenizer.has_subwords() ? sentencepiece_file_of(source) : SentencePieceFile{};
  Json whole = {{"version", "1.0"},
                {"normalizer", normalizer_of(tokenizer, file.character_map)},
                {"pre_tokenizer", {{"type", "WhitespaceSplit"}}},
                {"model", splitting_model(source, file, tokens)}};
  for (Index id = 0; id < std::ssize(tokens); ++id)
    if (id <= kEnd || language_tag_in(tokens[id], tokenizer) == tokens[id])
      whole["added_tokens"].push_back(added_token(tokens[id], id, /*is_special=*/id != kUnknown));
  if (tokenizer.has_subwords()) {
    whole["pre_tokenizer"] = R"({"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"},
        {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": false}]})"_json;
    whole["decoder"] = R"({"type": "Sequence", "decoders": [
        {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}, {"type": "ByteFallback"},
        {"type": "Fuse"}, {"type": "Strip", "content": " ", "start": 1, "stop": 0}]})"_json;
  }
  if (model.architecture().src_eos)
    whole["post_processor"] = R"({"type": "TemplateProcessing", "pair": [],
        "single": [{"Sequence": {"id": "A", "type_id": 0}}, {"SpecialToken": {"id": "</s>", "type_id": 0}}],
        "special_tokens": {"</s>": {"id": "</s>", "ids": [3], "tokens": ["</s>"]}}})"_json;
  files.add_text("tokenizer.json", whole.dump());
  files.add_text("tokenizer_config.json",
                 Json{{"tokenizer_class", "PreTrainedTokenizerFast"},
                      {"model_input_names", Json::array({"input_ids", "attention_mask"})},
                      {"clean_up_tokenization_spaces", false},
                      {"pad_token", tokens[kPad]},
                      {"bos_token", tokens[kBegin]},
                      {"eos_token", tokens[kEnd]}}
                     .dump(2));
}

}  // namespace onmt
