#include "onmt/import/transformers_tokenizer.h"

#include <boost/beast/core/detail/base64.hpp>

#include "onmt/import/pickle.h"
#include "onmt/text/byte_bpe.h"
#include "onmt/text/fields.h"

namespace onmt {
namespace {

// The older files of these two families do not always list their language tokens, whose ids follow
// the vocabulary in this order.
constexpr std::string_view kMbart50Languages =
    "ar_AR cs_CZ de_DE en_XX es_XX et_EE fi_FI fr_XX gu_IN hi_IN it_IT ja_XX kk_KZ ko_KR lt_LT "
    "lv_LV my_MM ne_NP nl_XX ro_RO ru_RU si_LK tr_TR vi_VN zh_CN af_ZA az_AZ bn_IN fa_IR he_IL "
    "hr_HR id_ID ka_GE km_KH mk_MK ml_IN mn_MN mr_IN pl_PL ps_AF pt_XX sv_SE sw_KE ta_IN te_IN "
    "th_TH tl_XX uk_UA ur_PK xh_ZA gl_ES sl_SI";
constexpr std::string_view kM2m100Languages =
    "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu "
    "ha he hi hr ht hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr "
    "ms my ne nl no ns oc or pa pl ps pt ro ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk "
    "ur uz vi wo xh yi yo zh zu";

bool is_usual_special(std::string_view token) {
  return token == "<s>" || token == "</s>" || token == "<pad>" || token == "<unk>";
}

// The compiled normalisation rules, wherever they stand in a tokenizer.json's normalizer.
std::string character_map_in(const Json& normalizer) {
  namespace base64 = boost::beast::detail::base64;
  if (!normalizer.is_object()) return "";
  for (const Json& step : normalizer.value("normalizers", Json::array()))
    if (std::string found = character_map_in(step); !found.empty()) return found;
  const Json text = normalizer.value("precompiled_charsmap", Json());
  if (!text.is_string()) return "";
  const auto& digits = text.get_ref<const std::string&>();
  std::string bytes(digits.size(), '\0');
  bytes.resize(base64::decode(bytes.data(), digits.data(), digits.size()).first);
  return bytes;
}

bool is_byte_level(const Json& whole) {
  return whole.value("pre_tokenizer", Json::object()).dump().find("\"ByteLevel\"") !=
         std::string::npos;
}

std::string merges_text(const Json& merges) {
  std::string text;
  for (const Json& merge : merges)
    text += merge.is_string()
                ? merge.get<std::string>() + "\n"
                : merge.at(0).get<std::string>() + " " + merge.at(1).get<std::string>() + "\n";
  return text;
}

// SentencePiece's BPE merges the pair that makes the piece with the highest score.
std::vector<SentencePieceFile::Piece> scored_pieces(const Json& model) {
  std::vector<SentencePieceFile::Piece> pieces;
  const Json& vocabulary = model.at("vocab");
  if (vocabulary.is_array()) {
    for (const Json& entry : vocabulary) pieces.push_back({entry.at(0), entry.at(1)});
    return pieces;
  }
  std::set<std::string> listed;
  for_each_part(merges_text(model.at("merges")), '\n', [&](std::string_view merge) {
    if (const auto [piece, is_new] = listed.insert(replaced(merge, " ", "")); is_new)
      pieces.push_back({*piece, -float(pieces.size())});
  });
  for (const auto& entry : vocabulary.items())
    if (!listed.contains(entry.key())) pieces.push_back({entry.key(), -float(pieces.size())});
  return pieces;
}

Tokenizer imported_tokenizer(SubwordModel subwords, Tokenizer::ImportedRules rules) {
  rules.keeps_unknown_pieces = true;
  return Tokenizer({.uses_nfc = false,
                    .words = WordSplitter(),
                    .subwords = std::move(subwords),
                    .imported_rules = std::move(rules)});
}

}  // namespace

TransformersTokenizer::TransformersTokenizer(TransformersFolder& folder, const Family& family)
    : folder_(folder), settings_(folder.optional_json("special_tokens_map.json")) {
  settings_.update(folder.optional_json("tokenizer_config.json"));
  if (family.prompting == Family::Prompting::marian_tags)
    read_marian();
  else
    read_other(/*has_fairseq_ids=*/family.prompting == Family::Prompting::language_tokens);
}

void TransformersTokenizer::read_ids(const Json& ids, Side side, const std::string& file) {
  id_files_[side] = folder_.path(file);
  for (const auto& entry : ids.items()) {
    const Json& value = entry.value();
    if (ids.is_array())
      ids_[side].emplace(value.at(0), std::stoll(entry.key()));
    else
      ids_[side].emplace(entry.key(), value.is_number_unsigned() ? value.get<Index>() : -1);
  }
}

void TransformersTokenizer::read_marian() {
  read_ids(folder_.json("vocab.json"), kSource, "vocab.json");
  if (settings_.value("separate_vocabs", true) && folder_.find("target_vocab.json"))
    read_ids(folder_.json("target_vocab.json"), kTarget, "target_vocab.json");
  read_added_tokens(Json::object());
  for (const Side side : kSides) {
    const std::string file = fmt::format("{}.spm", kSideNames[side]);
    folder_.text(file);
    tokenizers_[side] =
        imported_tokenizer(with_added_pieces(SubwordModel::read(folder_.path(file))),
                           {.reads_language_tag = side == kSource});
  }
}

void TransformersTokenizer::read_other(bool has_fairseq_ids) {
  const Json whole = folder_.optional_json("tokenizer.json");
  if (!whole.empty()) read_ids(whole.at("model").at("vocab"), kSource, "tokenizer.json");
  if (whole.empty() && folder_.find("vocab.json"))
    read_ids(folder_.json("vocab.json"), kSource, "vocab.json");
  read_added_tokens(whole);

  std::optional<SubwordModel> subwords;
  const std::string pieces_file = has_fairseq_ids ? "sentencepiece.bpe.model" : "spiece.model";
  if (!whole.empty()) {
    subwords = subwords_of(whole);
  } else if (!has_fairseq_ids && folder_.find("merges.txt")) {
    is_byte_level_ = true;
    subwords = SubwordModel::of_byte_merges(replaced(folder_.text("merges.txt"), "\r", ""));
  } else {
    folder_.text(pieces_file);
    subwords = SubwordModel::read(folder_.path(pieces_file));
    if (id_files_[kSource].empty()) {
      id_files_[kSource] = folder_.path(pieces_file);
      number_pieces(*subwords, has_fairseq_ids);
    }
  }
  if (has_fairseq_ids) append_listed_tokens();
  tokenizers_.fill(
      imported_tokenizer(with_added_pieces(*subwords), {.hides_special_tokens = true}));
}

SubwordModel TransformersTokenizer::subwords_of(const Json& whole) {
  using Type = SentencePieceFile::Type;
  const Json& model = whole.at("model");
  is_byte_level_ = is_byte_level(whole);
  if (is_byte_level_) return SubwordModel::of_byte_merges(merges_text(model.at("merges")));

  SentencePieceFile file{scored_pieces(model), model.at("vocab").is_object(),
                         character_map_in(whole.value("normalizer", Json()))};
  const bool has_bytes = model.value("byte_fallback", false);
  std::set<std::string> seen;
  std::erase_if(file.pieces, [&](const auto& piece) {
    return piece.text.empty() || !seen.insert(piece.text).second;
  });
  for (SentencePieceFile::Piece& piece : file.pieces) {
    if (is_usual_special(piece.text) || control_tokens_.contains(piece.text))
      piece.type = Type::control;
    if (piece.text == "<unk>") piece.type = Type::unknown;
    if (SubwordModel::is_byte(piece.text)) piece.type = has_bytes ? Type::byte : Type::control;
  }
  SubwordModel subwords(file.serialize());
  try {
    subwords.size();
  } catch (const InputError&) {
    throw unrepresentable(folder_.path("tokenizer.json"), "pieces that are not SentencePiece's");
  }
  return subwords;
}

// fairseq has four special tokens where SentencePiece has three, so each piece's id is one higher.
void TransformersTokenizer::number_pieces(const SubwordModel& subwords, bool has_fairseq_ids) {
  Ids& ids = ids_[kSource];
  if (has_fairseq_ids) ids.insert({{"<s>", 0}, {"<pad>", 1}, {"</s>", 2}, {"<unk>", 3}});
  Index id = has_fairseq_ids ? 1 : 0;
  for (const auto& piece : SentencePieceFile::parse(subwords.serialized()).pieces)
    ids.emplace(piece.text, id++);
}

void TransformersTokenizer::add_token(const std::string& token, Index id, bool is_special) {
  if (is_usual_special(token)) return;
  const bool is_new = ids_[kSource].emplace(token, id).second;
  // A source may start with a tag such as >>fr<< or <2fr>, so it stays text.
  if (token.starts_with(">>") || (token.starts_with("<2") && !is_new)) return;
  if (is_special)
    control_tokens_.insert(token);
  else if (is_new)
    added_tokens_.insert(token);
}

void TransformersTokenizer::read_added_tokens(const Json& whole) {
  for (const Json& token : whole.value("added_tokens", Json::array()))
    add_token(token.at("content"), token.at("id"), token.value("special", false));
  const Json by_id = settings_.value("added_tokens_decoder", Json::object());
  for (const auto& entry : by_id.items())
    add_token(entry.value().at("content"), number_from<Index>(entry.key()).value_or(-1),
              entry.value().value("special", false));
  const Json by_token = folder_.optional_json("added_tokens.json");
  for (const auto& entry : by_token.items())
    add_token(entry.key(), entry.value(), entry.key().starts_with("<extra_id_"));
}

// The language tokens that have no id yet follow the vocabulary.
void TransformersTokenizer::append_listed_tokens() {
  std::vector<std::string> listed;
  const std::string kind = settings_.value("tokenizer_class", "");
  if (kind.starts_with("MBart50")) listed = split_at<std::string>(kMbart50Languages, ' ');
  if (kind.starts_with("M2M100") && settings_.value("language_codes", "m2m100") == "m2m100")
    for_each_part(kM2m100Languages, ' ',
                  [&](std::string_view code) { listed.push_back(fmt::format("__{}__", code)); });
  for (const char* key : {"additional_special_tokens", "extra_special_tokens"})
    for (const Json& token : settings_.value(key, Json::array()))
      listed.push_back(token.is_string() ? token : token.at("content"));

  Ids& ids = ids_[kSource];
  Index next = 0;
  for (const auto& [token, id] : ids)
    if (!control_tokens_.contains(token) && !added_tokens_.contains(token))
      next = std::max(next, id + 1);
  for (const std::string& token : listed) {
    next = std::max(next, ids.emplace(token, next).first->second + 1);
    added_tokens_.erase(token);
    if (!is_usual_special(token)) control_tokens_.insert(token);
  }
}

SubwordModel TransformersTokenizer::with_added_pieces(const SubwordModel& subwords) const {
  if (added_tokens_.empty()) return subwords;
  if (subwords.is_byte_level())
    throw unrepresentable(folder_.name(), fmt::format("the added token '{:.40}' in byte-level BPE",
                                                      *added_tokens_.begin()));
  std::set<std::string> texts;
  for (const std::string& token : added_tokens_) texts.insert(our_name(token));
  for (const SubwordModel::Piece& piece : subwords.pieces()) texts.erase(piece.text);
  std::vector<SubwordModel::Piece> pieces;
  pieces.reserve(texts.size());
  for (const std::string& text : texts)
    pieces.push_back({text, 0, SentencePieceFile::Type::user_defined});
  return subwords.with_pieces(pieces);
}

std::vector<std::string> TransformersTokenizer::tokens(Side side, Index rows) const {
  if (ids_[side].empty()) side = kSource;
  std::vector<std::string> list(rows);
  for (const auto& [token, id] : ids_[side]) {
    if (id >= rows && control_tokens_.contains(token)) continue;  // As bart-large-cnn's <mask>.
    if (id < 0 || id >= rows || !list[id].empty())
      throw InputError(
          "'{}' gives '{:.40}' the id {}, which is taken or not among the model's {}. Fetch the "
          "folder again.",
          id_files_[side], token, id, rows);
    list[id] = token;
  }
  return list;
}

std::string TransformersTokenizer::our_name(const std::string& token) const {
  if (is_usual_special(token)) return token;
  if (control_tokens_.contains(token)) return std::string(kControlMark) + token;
  return is_byte_level_ ? ByteBpe::piece_of(token) : replaced(token, " ", kWordMark);
}

}  // namespace onmt
