#include "onmt/preprocess/corpus_reader.h"

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/formats/pair_reader.h"
#include "onmt/text/features.h"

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

CorpusReader::CorpusReader(const CorpusFiles& files, const CorpusOptions& options,
                           CorpusLanguages& languages)
    : options_(options), languages_(languages), is_bitext_(options.data_type == DataType::bitext) {
  for (std::size_t i = 0; i < files.sides[kSource].size(); ++i)
    parts_.push_back({{files.sides[kSource][i], files.sides[kTarget].at(i)}, false});
  for (const std::string& path : files.whole) parts_.push_back({{path, path}, true});
  if (parts_.empty()) return;

  open(parts_.front());
  form_.columns = parts_.front().pairs->column_layout();
  for (const Part& part : parts_)
    if (!part.pairs) std::ranges::for_each(part.paths, announce_input);
}

void CorpusReader::open(Part& part) const {
  const ReadOptions& reading = options_.reading;
  if (part.is_one_file)
    part.pairs = is_bitext_ ? open_corpus_file(part.paths[0], options_.format, reading)
                            : open_monolingual(part.paths[0], reading);
  else if (is_bitext_)
    part.pairs = (options_.idx_files ? open_keyed : open_aligned)(part.paths, reading);
  else
    part.pairs = open_frame_pairs(part.paths, options_.idx_files, reading);
  for (const Side side : kSides) {
    part.names[side] = input_name(part.paths[side]);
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
    if (!part.pairs) open(part);
    try {
      if (next_with_text(part, pair)) {
        pair.line += lines_before_;
        return true;
      }
    } catch (const InputError&) {
      part.warn_of_drift();  // Shows where files of unequal length diverge.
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
    if (part.kept == 0 && is_bitext_)
      languages_.add({part.description(), part.paths, *part.pairs, pair.text[kSource]});
    ++part.kept;
    return true;
  }
  return false;
}

bool CorpusReader::has_its_features(Part& part, const SentencePair& pair) const {
  return std::ranges::all_of(kSides, [&](Side side) {
    const std::string problem = feature_problem(pair.text[side], features_[side]);
    if (!problem.empty()) part.bad_lines[side]->report(pair.line, problem);
    return problem.empty();
  });
}

}  // namespace onmt
