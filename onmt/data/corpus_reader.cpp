#include "onmt/data/corpus_reader.h"

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/data/frames/frame_pairs.h"
#include "onmt/data/pair_reader.h"
#include "onmt/text/features.h"
#include "onmt/text/unicode.h"

namespace onmt {

std::string CorpusReader::Part::description() const {
  return names[kSource] == names[kTarget]
             ? fmt::format("'{}'", names[kSource])
             : fmt::format("'{}' and '{}'", names[kSource], names[kTarget]);
}

void CorpusReader::Part::warn_of_drift() const {
  if (const auto found = drift.found())
    log::warning(
        "The sides of {} drift out of alignment near line {}: from there, source line i fits "
        "target line i{:+}. Look there for a missing, split or extra line.",
        description(), found->line, found->shift);
}

CorpusReader::CorpusReader(const CorpusFiles& files, const CorpusOptions& options)
    : is_bitext_(options.data_type == DataType::bitext) {
  const ReadOptions& reading = options.reading;
  for (std::size_t i = 0; i < files.sides[kSource].size(); ++i) {
    const BySide<std::string> paths = {files.sides[kSource][i], files.sides[kTarget].at(i)};
    add_part(paths,
             is_bitext_ ? (options.idx_files ? open_keyed : open_aligned)(paths, reading)
                        : open_frame_pairs(paths, options.idx_files, reading),
             reading);
  }
  for (const std::string& path : files.whole)
    add_part({path, path},
             is_bitext_ ? open_corpus_file(path, options.format, reading)
                        : open_monolingual(path, reading),
             reading);
  if (!parts_.empty()) form_.columns = parts_[0].pairs->column_layout();
}

void CorpusReader::add_part(const BySide<std::string>& paths, std::unique_ptr<PairStream> pairs,
                            const ReadOptions& reading) {
  Part& part = parts_.emplace_back();
  part.pairs = std::move(pairs);
  for (const Side side : kSides) {
    part.names[side] = input_name(paths[side]);
    part.bad_lines[side] = std::make_unique<BadLines>(part.names[side], reading);
  }
}

BySide<Index> CorpusReader::find_features() {
  SentencePair first;
  next(first);
  peeked_ = first;
  return {features_in(first.text[kSource]), features_in(first.text[kTarget])};
}

bool CorpusReader::next(SentencePair& pair) {
  if (peeked_) {
    pair = *std::exchange(peeked_, std::nullopt);
    return true;
  }
  for (; !parts_.empty(); parts_.pop_front()) {
    Part& part = parts_.front();
    try {
      if (next_with_text(part, pair)) {
        pair.line += lines_before_;
        return true;
      }
    } catch (const InputError&) {
      part.warn_of_drift();  // It shows where unequal files part.
      throw;
    }
    part.warn_of_drift();
    if (part.kept == 0)
      throw InputError("There is no line with text on both sides in {}. Check the paths.",
                       part.description());
    lines_before_ += part.last_line;
  }
  return false;
}

bool CorpusReader::next_with_text(Part& part, SentencePair& pair) {
  if (form_.frame_size > 0) part.pairs->expect_frame_size(form_.frame_size);
  while (part.pairs->next(pair)) {
    form_.frame_size = part.pairs->frame_size();
    part.last_line = std::max(part.last_line, pair.line);
    if (pair.is_bad) continue;
    const auto blank_sides = std::ranges::count_if(pair.text, is_blank);
    if (blank_sides == 2) {
      ++part.blank_run;
      continue;
    }
    if (is_bitext_) part.drift.add(pair);
    empty_ += std::exchange(part.blank_run, 0) + blank_sides;
    if (blank_sides > 0 || !has_its_features(part, pair)) continue;
    if (part.kept++ == 0) check_direction(part);
    return true;
  }
  return false;
}

void CorpusReader::check_direction(const Part& part) {
  BySide<std::string> own = part.pairs->languages();
  for (std::string& name : own) name = to_lower(name.substr(0, name.find('-')));
  if (languages_[kSource].empty()) languages_ = own;
  if (own[kSource] != own[kTarget] &&
      own == BySide<std::string>{languages_[kTarget], languages_[kSource]})
    throw InputError(
        "{} goes from {} to {}, and the first file the other way. Choose one direction, with "
        "-columns or with -src_lang and -tgt_lang.",
        part.description(), own[kSource], own[kTarget]);
}

bool CorpusReader::has_its_features(Part& part, const SentencePair& pair) const {
  return std::ranges::all_of(kSides, [&](Side side) {
    const std::string problem = feature_problem(pair.text[side], features_[side]);
    if (!problem.empty()) part.bad_lines[side]->report(pair.line, problem);
    return problem.empty();
  });
}

}  // namespace onmt
