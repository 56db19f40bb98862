#include "onmt/commands/score.h"

#include <algorithm>

#include <map>
#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/base/version.h"
#include "onmt/io/archive.h"
#include "onmt/io/line_reader.h"
#include "onmt/text/codec.h"
#include "onmt/text/language.h"

namespace onmt::metrics {
namespace {

struct TextFile {
  TextFile(const std::string& path, const ReadOptions& reading)
      : name(path == "-" ? "standard input" : fmt::format("'{}'", path)),
        lines(read_lines(path, reading)) {}

  std::string name;
  std::vector<std::string> lines;
};

void check_options(const ScoreOptions& options, const Settings& given) {
  check_options_apply(*kScorers[options.scorer], given);
  if (given.contains("compare") && options.compare.empty())
    throw InputError("-compare is empty. Name the file of the other system.");
  for (const char* name : {"samples", "seed"})
    if (given.contains(name) && options.compare.empty())
      throw InputError("-{} applies only to a comparison. Add -compare FILE or leave it out.",
                       name);

  std::vector<std::string> paths = options.references;
  paths.insert(paths.end(), {options.hypotheses, options.compare});
  if (std::ranges::count(paths, "-") > 1)
    throw InputError("Standard input can be read only once. Name a file, as in -hyp FILE.");
}

// Blank lines at the end are not dropped: they may be empty translations after a line too many.
std::string_view advice_for_unequal(Lines a, Lines b) {
  const Lines extra = a.size() > b.size() ? a.subspan(b.size()) : b.subspan(a.size());
  return std::ranges::all_of(extra, is_blank)
             ? "The longer file ends in blank lines. Remove them if they stand for no sentence."
             : "Every file needs one line per sentence, empty ones included.";
}

TextFile read_parallel(const std::string& path, const TextFile& reference,
                       const ReadOptions& reading) {
  TextFile file(path, reading);
  if (file.lines.size() != reference.lines.size())
    throw InputError("The line counts differ: {} in {}, but {} in the reference {}. {}",
                     file.lines.size(), file.name, reference.lines.size(), reference.name,
                     advice_for_unequal(file.lines, reference.lines));
  return file;
}

std::vector<TextFile> read_references(const std::vector<std::string>& paths,
                                      const ReadOptions& reading) {
  std::vector<TextFile> files;
  files.reserve(paths.size());
  for (const std::string& path : paths)
    files.push_back(files.empty() ? TextFile(path, reading)
                                  : read_parallel(path, files[0], reading));
  if (files.at(0).lines.empty())
    throw InputError("The reference {} is empty. It needs one line per sentence.", files[0].name);
  return files;
}

void warn_if_tokenized(const TextFile& file) {
  const auto ends_in_split_period = [](const std::string& line) { return line.ends_with(" ."); };
  if (const auto count = std::ranges::count_if(file.lines, ends_in_split_period); count >= 100)
    log::warning(
        "{} lines of {} end in ' .', as tokenized text does. Scores are comparable only for raw "
        "text: detokenize it, or choose -tokenizer space to score it as it is.",
        count, file.name);
}

std::string target_language(const ScoreOptions& options) {
  if (!options.tgt_lang.empty()) {
    std::string code = language_named(options.tgt_lang);
    if (code.empty()) code = canonical_language(options.tgt_lang);
    if (code.empty())
      throw InputError("-tgt_lang needs a language code, such as zh, not '{}'.", options.tgt_lang);
    return code;
  }
  if (options.model.empty())
    return options.references.empty() ? "" : language_of_file(options.references[0]);
  std::string code = Codec::stored_language(Archive::of_any_format(options.model), "target");
  if (code.empty())
    log::warning("'{}' does not know its target language. -tgt_lang names one.", options.model);
  return code;
}

// A language without spaces, if most of the text is in its script. Otherwise empty.
std::string language_by_script(Lines lines) {
  constexpr std::size_t kEnoughLines = 1000;
  std::map<std::string_view, Index> letters;
  Index all = 0;
  for (const std::string& line : lines.first(std::min(lines.size(), kEnoughLines)))
    for (const char32_t c : code_points(line)) {
      all += c != ' ' ? 1 : 0;
      for (const auto& [first, last, language] : {std::tuple{0x4E00U, 0x9FFFU, "zh"},
                                                  {0x3040, 0x30FF, "ja"},
                                                  {0xE00, 0xE7F, "th"},
                                                  {0xE80, 0xEFF, "lo"},
                                                  {0x1000, 0x109F, "my"},
                                                  {0x1780, 0x17FF, "km"}})
        if (c >= first && c <= last) ++letters[language];
    }
  if (10 * letters["ja"] > all)
    letters["ja"] += std::exchange(letters["zh"], 0);  // It has kanji too.
  for (const auto& [language, count] : letters)
    if (2 * count > all) return std::string(language);
  return "";
}

// Without -tokenizer, BLEU's tokenizer follows from the target language.
std::unique_ptr<Metric> make_chosen_metric(const ScoreOptions& options, const Settings& given,
                                           Lines reference) {
  if (kScorers[options.scorer] != &kBleu) {
    for (const char* name : {"tgt_lang", "model"})
      if (given.contains(name))
        log::info("-{} is not used: only BLEU depends on the language.", name);
    return kScorers[options.scorer]->make(options.metric);
  }
  MetricOptions chosen = options.metric;
  std::string language = target_language(options);
  if (language.empty()) language = language_by_script(reference);
  if (!given.contains("tokenizer") && chosen.tokenizer == MetricOptions{}.tokenizer) {
    chosen.tokenizer = tokenization_for(language);
    if (chosen.tokenizer != options.metric.tokenizer)
      log::info("The language is {}, which BLEU does not split at spaces alone.", language);
  }
  return kScorers[options.scorer]->make(chosen);
}

SystemScore score_of(const Metric& metric, std::span<const Counts> sentences) {
  const Counts sums = sum(sentences);
  return {metric.score(sums), metric.details(sums)};
}

std::string signature_of(const Metric& metric, const ScoreOptions& options,
                         std::size_t references) {
  const std::string resampling =
      fmt::format("|bs:{}|seed:{}", options.bootstrap.samples, options.bootstrap.seed);
  return fmt::format("nrefs:{}{}|{}|version:onmt-{}", references,
                     options.compare.empty() ? "" : resampling, metric.signature(), version());
}

}  // namespace

void ScoreOptions::describe(OptionSet& v) {
  Choices<int> scorers;
  for (const Scorer* known : kScorers) scorers.emplace_back(known->name, int(scorers.size()));

  v.group("Scoring");
  v("ref", references, "Reference translations, a file each. They may come first, without -ref.")
      .positional()
      .required();
  v("hyp", hypotheses, "The translations to score; - is standard input.");
  v("scorer", scorer, "The metric.", scorers);
  v("json", json, "Print one JSON object.");
  v("threads", threads, "Threads to use; 0 means all usable cores.", between(0, 1024));
  metric.describe(v);
  v("tgt_lang", tgt_lang,
    "BLEU: the references' language, which chooses the tokenizer. By default, their file's "
    "suffix or their script.");
  v("model", model, "BLEU: or take that language from this model.").model();
  v.group("Significance");
  v("compare", compare, "Another system's translations, to test by paired bootstrap.");
  bootstrap.describe(v);
  reading.describe_encoding(v);
}

Report score_files(const ScoreOptions& options, const Settings& given) {
  check_options(options, given);
  const Scorer* scorer = kScorers[options.scorer];
  const std::vector<TextFile> files = read_references(options.references, options.reading);
  const std::unique_ptr<Metric> metric = make_chosen_metric(options, given, files[0].lines);
  std::vector<Lines> references(files.size());
  std::ranges::transform(files, references.begin(), &TextFile::lines);

  ThreadPool pool(options.threads);
  const auto count_file = [&](const std::string& path) {
    const TextFile file = read_parallel(path, files[0], options.reading);
    if (scorer == &kBleu && !given.contains("tokenizer")) warn_if_tokenized(file);
    return count_sentences(*metric, file.lines, references, pool);
  };

  const std::vector<Counts> own = count_file(options.hypotheses);
  Report report = {metric->name(), signature_of(*metric, options, files.size()),
                   score_of(*metric, own)};
  if (!options.compare.empty()) {
    const std::vector<Counts> other = count_file(options.compare);
    report.baseline = {options.compare, score_of(*metric, other),
                       paired_bootstrap(*metric, own, other, options.bootstrap, pool)};
  }
  return report;
}

Report score_lines(const ScoreOptions& options, const Settings& given, Lines hypotheses,
                   std::span<const Lines> references) {
  check_options_apply(*kScorers[options.scorer], given);
  const std::unique_ptr<Metric> metric =
      make_chosen_metric(options, given, references.empty() ? hypotheses : references[0]);
  ThreadPool pool(options.threads);
  return {metric->name(), signature_of(*metric, options, references.size()),
          score_of(*metric, count_sentences(*metric, hypotheses, references, pool))};
}

}  // namespace onmt::metrics
