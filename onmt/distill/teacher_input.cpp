#include "onmt/distill/teacher_input.h"

#include <unordered_map>
#include <unordered_set>

#include "onmt/base/checksum.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/io/output_file.h"

namespace onmt {

std::vector<std::string> spliced_sentences(std::span<const std::string> sentences, Index count) {
  struct Place {
    std::string_view before;
    std::string_view word;
    std::string_view rest;  // With the word.
  };
  std::vector<Place> places;
  std::unordered_map<std::string_view, std::vector<Index>> places_of_word;
  std::unordered_set<std::uint64_t> known;
  for (const std::string_view sentence : sentences) {
    known.insert(Checksum::of(sentence));
    for_each_part(sentence, ' ', [&](std::string_view word) {
      const auto at = std::size_t(word.data() - sentence.data());
      if (at == 0 || at + word.size() == sentence.size()) return;
      places_of_word[word].push_back(std::ssize(places));
      places.push_back({sentence.substr(0, at), word, sentence.substr(at)});
    });
  }

  constexpr Index kTriesForEach = 5;
  std::vector<std::string> made;
  Random random(1);
  for (Index tries = places.empty() ? 0 : kTriesForEach * count;
       tries > 0 && std::ssize(made) < count; --tries) {
    const Place& start = places[random.below(std::ssize(places))];
    const std::vector<Index>& ends = places_of_word[start.word];
    std::string sentence(start.before);
    sentence += places[ends[random.below(std::ssize(ends))]].rest;
    if (known.insert(Checksum::of(sentence)).second) made.push_back(std::move(sentence));
  }
  return made;
}

ValidationText read_validation(const DistillOptions& options) {
  const auto read = [&](const std::string& path) {
    Chunk lines = path.empty() ? Chunk{} : read_lines(path, options.reading);
    while (!lines.empty() && is_blank(lines.back())) lines.pop_back();
    return lines;
  };
  const Chunk sources = read(options.valid_src), references = read(options.valid_tgt);
  if (!options.valid_tgt.empty() && sources.size() != references.size())
    throw InputError("'{}' has {} lines, and '{}' has {}. Give one reference for each sentence.",
                     options.valid_src, sources.size(), options.valid_tgt, references.size());
  ValidationText text;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (is_blank(sources[i])) continue;
    text.sources.push_back(with_single_spaces(sources[i]));
    if (!references.empty()) text.references.push_back(references[i]);
  }
  return text;
}

TeacherInput write_teacher_input(const DistillOptions& options, Chunk& validation,
                                 const std::string& train_path, const std::string& valid_path) {
  constexpr std::size_t kMaxHeldOut = 1000, kSentencesPerHeldOut = 20;
  OutputFile train(train_path), valid(valid_path);
  Checksum checksum;
  const auto write = [&](OutputFile& file, const std::string& line) {
    file.write(line + "\n");
    checksum.add(line).add(&file == &train ? "\n" : "\t");
  };
  std::unordered_set<std::string> held_out;
  for (const std::string& line : validation) write(valid, *held_out.insert(line).first);

  Index count = 0;
  std::vector<std::string> first_sentences;
  for_each_chunk(options.src, options.reading, [&](const Chunk& lines) {
    for (const std::string& line : lines) {
      if (held_out.contains(line)) continue;
      if (options.valid_src.empty() && held_out.size() < kMaxHeldOut &&
          Checksum::of(line) % kSentencesPerHeldOut == 0) {
        write(valid, *held_out.insert(line).first);
        validation.push_back(line);
        continue;
      }
      write(train, line);
      if (++count <= options.min_sentences) first_sentences.push_back(line);
    }
  });
  if (count == 0 || held_out.empty())
    throw InputError("There are {} sentences to train on and {} to validate on. Give more text.",
                     count, held_out.size());

  Index added = 0;
  if (count < options.min_sentences)
    for (const std::string& line :
         spliced_sentences(first_sentences, options.min_sentences - count))
      if (!held_out.contains(line)) {
        write(train, line);
        ++added;
      }
  log::info("The text has {} sentences, and {} more are spliced from them. {} are for validation.",
            count, added, held_out.size());
  OutputFile::commit_together(std::array{&train, &valid});
  return {count, count + added, checksum.value()};
}

}  // namespace onmt
