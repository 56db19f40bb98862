// Reads the tokenizer files of a transformers folder: tokenizer.json, or a family's older files.
#pragma once

#include <set>
#include "onmt/data/side.h"
#include "onmt/import/families.h"

namespace onmt {

class TransformersTokenizer {
 public:
  TransformersTokenizer(TransformersFolder& folder, const Family& family);

  const Json& settings() const { return settings_; }  // tokenizer_config.json
  const Tokenizer& tokenizer(Side side) const { return tokenizers_[side]; }

  // The tokens by their ids, as the folder spells them. A row that has no token gets an empty one.
  std::vector<std::string> tokens(Side side, Index rows) const;
  // Our name for one of those tokens.
  std::string our_name(const std::string& token) const;
  // The tokens that no text is split into, such as language codes.
  const std::set<std::string>& control_tokens() const { return control_tokens_; }

 private:
  using Ids = std::map<std::string, Index>;

  void read_marian();
  void read_other(bool has_fairseq_ids);
  void read_ids(const Json& ids, Side side, const std::string& file);
  SubwordModel subwords_of(const Json& whole);
  void number_pieces(const SubwordModel& subwords, bool has_fairseq_ids);
  void read_added_tokens(const Json& whole);
  void append_listed_tokens();
  void add_token(const std::string& token, Index id, bool is_special);
  SubwordModel with_added_pieces(const SubwordModel& subwords) const;

  TransformersFolder& folder_;
  Json settings_;
  BySide<Tokenizer> tokenizers_;
  BySide<Ids> ids_;  // The target's are empty if the sides share them.
  BySide<std::string> id_files_;
  std::set<std::string> control_tokens_;
  std::set<std::string> added_tokens_;  // Those that are text.
  bool is_byte_level_ = false;
};

}  // namespace onmt
