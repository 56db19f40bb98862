#include "onmt/import/imported_model.h"

#include <algorithm>
#include <unordered_set>

#include "onmt/base/unicode.h"
#include "onmt/device/device.h"

namespace onmt {

ForeignVocabulary::ForeignVocabulary(const std::vector<std::string>& tokens,
                                     const Specials& specials)
    : foreign_size_(std::ssize(tokens)) {
  for (const std::string& special :
       {specials.pad, specials.unknown, specials.begin, specials.end}) {
    const auto found = std::ranges::find(tokens, special);
    origins_.push_back(found == tokens.end() ? -1 : found - tokens.begin());
  }

  std::unordered_set<std::string> used;
  for (const std::string_view special : kSpecialTokens) used.emplace(special);
  std::vector<std::string> words;
  for (Index id = 0; id < foreign_size_; ++id) {
    if (id == origins_[kPad] || id == origins_[kUnknown] || id == origins_[kEnd] ||
        (id == origins_[kBegin] && tokens[id] == kSpecialTokens[kBegin]))
      continue;
    // Every row stays, so that the softmax is the same. A token that our vocabulary cannot list
    // gets white space, which no input matches and no output shows.
    std::string word = tokens[id].empty() ? " " : replaced(tokens[id], "\n", " ");
    for (Index bits = id; !used.insert(word).second; bits /= 2) word += bits % 2 == 0 ? ' ' : '\t';
    words.push_back(std::move(word));
    origins_.push_back(id);
  }
  vocabulary_ = Vocabulary(words);
}

void ImportedModel::set_words(const std::string& path, const WordTables& tables,
                              const ForeignVocabulary& source_words,
                              const ForeignVocabulary& target_words, Tokenizer source_tokenizer,
                              Tokenizer target_tokenizer) {
  const std::vector<Index>& origins = target_words.origins();
  if (origins[kBegin] < 0 || origins[kEnd] < 0)
    throw unrepresentable(path, "a target vocabulary without the token that starts or ends a line");
  source.emplace(source_words.vocabulary(), std::move(source_tokenizer));
  target.emplace(target_words.vocabulary(), std::move(target_tokenizer));

  Architecture& a = architecture;
  a.src_word_vec_size = tables.source.cols();
  a.tgt_word_vec_size = tables.target.cols();
  a.share_embeddings = tables.source == tables.target && source_words.origins() == origins &&
                       source->vocabulary() == target->vocabulary();
  a.share_decoder_embeddings = tables.output == tables.target;
  if (!a.share_embeddings)
    weights["source_embedding"] = tables.source.with_rows(source_words.origins());
  weights[a.share_embeddings ? "shared_embedding" : "target_embedding"] =
      tables.target.with_rows(origins);
  if (!a.share_decoder_embeddings) weights["generator.weight"] = tables.output.with_rows(origins);

  // A special token that copies another's row, or has none, must take no share of the softmax.
  constexpr float kNegligible = -30;
  std::vector<float> bias =
      tables.output_bias.reshaped(tables.output_bias.cols(), 1).with_rows(origins).values();
  for (const TokenId id : {kPad, kUnknown, kBegin})
    if (origins[id] < 0 || (id == kBegin && std::ranges::count(origins, origins[id]) > 1))
      bias[id] += kNegligible;
  weights["generator.bias"] = {1, std::ssize(origins), std::move(bias)};
}

void ImportedModel::save(const std::string& path, OutputFile& file) const {
  const std::unique_ptr<Backend> host = open_cpu(1);
  const auto model = declare_model(*host, architecture, *source, *target);
  ArchiveWriter archive = archive_without_weights(*model, decoding);
  for (const Parameter& p : model->parameters().parameters()) {
    const auto entry = weights.find(p.name());
    require(entry != weights.end(), "{} was not imported", p.name());
    const Weight& weight = entry->second;
    if (weight.rows() * weight.cols() != p.rows() * p.cols() ||
        (p.rows() > 1 && weight.rows() != p.rows()))
      throw unrepresentable(path, fmt::format("{} as {} by {}, not {} by {}", p.name(),
                                              weight.rows(), weight.cols(), p.rows(), p.cols()));
    add_weight(archive, p.name(), weight, {p.rows(), p.cols()});
  }
  require(weights.size() == model->parameters().parameters().size(),
          "an imported weight has no place");
  const std::string prefix(kOriginPrefix);
  for (const auto& [key, value] : origin_metadata) archive.set_metadata(prefix + key, value);
  for (const auto& [name, text] : origin_texts) archive.add_text(prefix + name, text);
  archive.write(file);
  file.commit();
}

}  // namespace onmt
