#include "onmt/data/dataset.h"

#include <algorithm>
#include <filesystem>
#include <functional>

#include "onmt/data/recoder.h"

namespace onmt {
namespace {

constexpr std::string_view kOpenNmtSuffix = "-train.t7";

std::string file_named_by(const std::string& name) {
  const std::size_t suffix_length = name.ends_with(kOpenNmtSuffix) ? kOpenNmtSuffix.size() : 0;
  std::string prepared = name.substr(0, name.size() - suffix_length) + kDatasetSuffix;
  // Our file is tried first, since `name` may also be OpenNMT's own data file or the raw text.
  std::error_code ignored;
  if (std::filesystem::exists(prepared, ignored)) return prepared;
  if (std::filesystem::exists(name, ignored) || name.ends_with(".onmt")) return name;
  throw InputError("There is no data set '{}' or '{}'. Check the path, or run onmt-preprocess.",
                   name, prepared);
}

template <class T>
Ragged<T> open_sequences(const Archive& archive, const std::string& name, Index count) {
  const Ragged<T> sequences{archive.array<T>(name), archive.array<Index>(name + ".offsets")};
  if (std::ssize(sequences.offsets) != count + 1 || sequences.offsets.front() != 0 ||
      sequences.offsets.back() != std::ssize(sequences.values))
    throw archive.damaged(fmt::format("the offsets of '{}' do not fit it", name));
  return sequences;
}

// The values of `count` sequences from `first` on. Throws if a sequence is empty or out of range.
template <class T>
std::span<const T> checked_values(const Archive& archive, const std::string& name, Index first,
                                  Index count) {
  const std::span<const T> values = archive.array<T>(name);
  const auto offsets = archive.array<Index>(name + ".offsets").subspan(first, count + 1);
  if (offsets.front() < 0 || offsets.back() > std::ssize(values) ||
      std::ranges::adjacent_find(offsets, std::greater_equal()) != offsets.end())
    throw archive.damaged(fmt::format("the offsets of '{}' do not fit it", name));
  return values.subspan(offsets.front(), offsets.back() - offsets.front());
}

Ragged<TokenId> open_sentences(const Archive& archive, const std::string& name, Index count,
                               const Codec& codec) {
  Ragged<TokenId> sentences = open_sequences<TokenId>(archive, name, count);
  if (!codec.features().empty()) sentences.features = archive.array<TokenId>(name + ".features");
  if (sentences.features.size() != sentences.values.size() * codec.features().size())
    throw archive.damaged(fmt::format("the features of '{}' do not fit it", name));
  return sentences;
}

void check_ids(const Archive& archive, const std::string& name, Index first, Index count,
               const Codec& codec) {
  const auto check = [&](std::span<const TokenId> ids, std::size_t start, std::size_t step,
                         const Vocabulary& vocabulary) {
    for (std::size_t i = start; i < ids.size(); i += step)
      if (ids[i] != kUnknown && (ids[i] <= kEnd || ids[i] >= vocabulary.size()))
        throw archive.damaged(fmt::format("'{}' holds an id that is not a word's", name));
  };
  const std::span<const TokenId> words = checked_values<TokenId>(archive, name, first, count);
  check(words, 0, 1, codec.vocabulary());
  const std::size_t features = codec.features().size();
  const std::size_t before = words.data() - archive.array<TokenId>(name).data();
  for (std::size_t f = 0; f < features; ++f)
    check(archive.array<TokenId>(name + ".features")
              .subspan(before * features, words.size() * features),
          f, features, codec.features()[f]);
}

}  // namespace

Dataset::Dataset(const std::string& name, Index small_bytes)
    : archive_(file_named_by(name), kDatasetFormat, small_bytes),
      stored_{Codec::load(archive_, "source"), Codec::load(archive_, "target")},
      codecs_(stored_),
      train_(open_corpus("train")),
      valid_(open_corpus("valid")),
      references_(open_sequences<char>(archive_, "valid.references", valid_.size())) {
  check_pairs("valid", 0, valid_.size());
  checked_values<char>(archive_, "valid.references", 0, valid_.size());
  if (archive_.bytes() <= small_bytes) {
    check_pairs("train", 0, train_.size());
    release_train();
    return;
  }
  std::packaged_task<void(std::stop_token)> verify(
      [archive = archive_](const std::stop_token& stop) { archive.verify_checksum(stop); });
  verified_ = verify.get_future();
  verifier_ = std::jthread(std::move(verify));
}

std::vector<TokenPair> Dataset::train_pairs(Index first, Index count) const {
  check_pairs("train", first, count);
  std::vector<TokenPair> pairs = train_.pairs(first, count);
  if (is_recoded_[kSource] || is_recoded_[kTarget])
    for (TokenPair& pair : pairs) recode_pair(pair);
  return pairs;
}

bool Dataset::can_recode(const BySide<Codec>& codecs) const {
  return (is_monolingual() || onmt::can_recode(stored_[kSource], codecs[kSource])) &&
         onmt::can_recode(stored_[kTarget], codecs[kTarget]);
}

void Dataset::recode(const BySide<Codec>& codecs) {
  require(can_recode(codecs), "'{}' cannot take those codecs", path());
  valid_ = open_corpus("valid");
  const bool has_prompt = codecs[kSource].prompts() != nullptr;
  prompt_ = has_prompt ? Directions(codecs[kSource], codecs[kTarget]).choose().prompt : Prompt{};
  for (const Side side : kSides) {
    codecs_[side] = codecs[is_monolingual() ? kTarget : side].with_form(stored_[side].input_form());
    is_split_again_[side] = !codecs_[side].extends(stored_[side]);
    is_recoded_[side] = is_split_again_[side] || has_prompt;
    if (is_recoded_[side]) recode_valid(side);
  }
}

void Dataset::append_ids(Side side, std::span<const TokenId> stored,
                         std::vector<TokenId>& out) const {
  std::vector<TokenId> ids;
  if (is_split_again_[side]) onmt::recode(stored, stored_[side], codecs_[side], ids);
  const std::span<const TokenId> sentence = is_split_again_[side] ? ids : stored;
  if (side == kSource) return prompt_.wrap_source(sentence, out);
  prompt_.wrap_target(sentence, out);
}

void Dataset::recode_valid(Side side) {
  std::vector<TokenId>& ids = recoded_valid_[side];
  std::vector<Index>& offsets = recoded_valid_offsets_[side];
  ids.clear();
  offsets = {0};
  for (Index i = 0; i < valid_.size(); ++i) {
    append_ids(side, side == kSource ? valid_.source(i) : valid_.target(i), ids);
    offsets.push_back(std::ssize(ids));
  }
  valid_.set_ids(side, {ids, offsets});
}

void Dataset::recode_pair(TokenPair& pair) const {
  const auto ids = std::make_shared<std::vector<TokenId>>();
  if (is_recoded_[kSource]) append_ids(kSource, pair.source, *ids);
  const std::size_t source_length = ids->size();
  if (is_recoded_[kTarget]) append_ids(kTarget, pair.target, *ids);
  if (is_recoded_[kSource]) pair.source = std::span(*ids).first(source_length);
  if (is_recoded_[kTarget]) pair.target = std::span(*ids).subspan(source_length);
  pair.own_ids = ids;
}

void Dataset::release_train() const {
  for (const std::string& array : archive_.names())
    if (array.starts_with("train.")) archive_.release(array);
}

std::optional<std::string> Dataset::first_unequal_pair() const {
  for (const Corpus* corpus : {&train_, &valid_})
    if (const std::optional<Index> line = corpus->first_unequal_line())
      return fmt::format("the pair at line {} of the {} source", *line,
                         corpus == &train_ ? "training" : "validation");
  return std::nullopt;
}

void Dataset::check_integrity(bool waits) const {
  archive_.check_unchanged();
  if (verified_.valid() &&
      (waits || verified_.wait_for(std::chrono::seconds(0)) == std::future_status::ready))
    verified_.get();
}

std::string_view Dataset::valid_reference(Index pair) const {
  return {references_[pair].data(), references_[pair].size()};
}

Corpus Dataset::open_corpus(const std::string& name) const {
  const std::span<const Index> lines = archive_.array<Index>(name + ".lines");
  if (lines.empty()) throw archive_.damaged(fmt::format("'{}' holds no pairs", name));
  const Index count = std::ssize(lines);
  const Ragged<TokenId> target =
      open_sentences(archive_, name + ".target", count, stored_[kTarget]);
  if (is_monolingual()) return {target, target, lines};

  const Ragged<TokenId> source =
      open_sentences(archive_, name + ".source", count, stored_[kSource]);
  Corpus::Extras extras;
  if (const Index size = stored_[kSource].input_form().frame_size; size > 0) {
    extras.frames = archive_.array<float>(name + ".frames");
    if (extras.frames.size() != source.values.size() * size)
      throw archive_.damaged(fmt::format("the frames of '{}' do not fit it", name));
  }
  if (archive_.contains("valid.spellings"))
    extras.surface_forms = open_sequences<char>(archive_, name + ".spellings", count);
  return {source, target, lines, extras};
}

void Dataset::check_pairs(const std::string& name, Index first, Index count) const {
  if (!is_monolingual()) check_ids(archive_, name + ".source", first, count, stored_[kSource]);
  check_ids(archive_, name + ".target", first, count, stored_[kTarget]);
  if (valid_.has_surface_forms()) checked_values<char>(archive_, name + ".spellings", first, count);
}

}  // namespace onmt
