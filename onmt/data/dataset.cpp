#include "onmt/data/dataset.h"

#include <algorithm>
#include <filesystem>
#include <functional>

namespace onmt {
namespace {

constexpr std::string_view kOpenNmtSuffix = "-train.t7";

std::string file_named_by(const std::string& name) {
  const std::size_t suffix_length = name.ends_with(kOpenNmtSuffix) ? kOpenNmtSuffix.size() : 0;
  std::string prepared = name.substr(0, name.size() - suffix_length) + kDatasetSuffix;
  // OpenNMT's own file, or the raw text, may lie beside ours under the very name that was given.
  std::error_code ignored;
  if (std::filesystem::exists(prepared, ignored)) return prepared;
  if (std::filesystem::exists(name, ignored) || name.ends_with(".onmt")) return name;
  throw InputError("There is no data set '{}' or '{}'. Check the path, or run onmt-preprocess.",
                   name, prepared);
}

template <class T>
Ragged<T> open_sequences(const Archive& archive, const std::string& name, Index count) {
  const std::span<const T> values = archive.array<T>(name);
  const std::span<const Index> offsets = archive.array<Index>(name + ".offsets");
  if (std::ssize(offsets) != count + 1 || offsets.front() != 0 ||
      offsets.back() != std::ssize(values) ||
      std::ranges::adjacent_find(offsets, std::greater_equal()) != offsets.end())
    throw archive.damaged(fmt::format("the offsets of '{}' do not fit it", name));
  return {values, offsets};
}

Ragged<TokenId> open_sentences(const Archive& archive, const std::string& name, Index count,
                               const Codec& codec) {
  const Ragged<TokenId> sentences = open_sequences<TokenId>(archive, name, count);
  const auto is_text = [size = codec.vocabulary().size()](TokenId id) {
    return id == kUnknown || (id > kEnd && id < size);
  };
  if (!std::ranges::all_of(sentences.values, is_text))
    throw archive.damaged(fmt::format("'{}' holds an id that is not a word's", name));
  archive.release(name);
  return sentences;
}

}  // namespace

Dataset::Dataset(const std::string& name)
    : archive_(file_named_by(name), kDatasetFormat),
      source_codec_(Codec::load(archive_, "source")),
      target_codec_(Codec::load(archive_, "target")),
      train_(open_corpus("train")),
      valid_(open_corpus("valid")),
      references_(open_sequences<char>(archive_, "valid.references", valid_.size())) {}

std::string_view Dataset::valid_reference(Index pair) const {
  return {references_[pair].data(), references_[pair].size()};
}

Corpus Dataset::open_corpus(const std::string& name) const {
  const std::span<const Index> lines = archive_.array<Index>(name + ".lines");
  if (lines.empty()) throw archive_.damaged(fmt::format("'{}' holds no pairs", name));
  return {open_sentences(archive_, name + ".source", std::ssize(lines), source_codec_),
          open_sentences(archive_, name + ".target", std::ssize(lines), target_codec_), lines};
}

}  // namespace onmt
