#include "onmt/commands/tokenize_file.h"

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/thread_pool.h"
#include "onmt/base/unicode.h"
#include "onmt/io/line_reader.h"
#include "onmt/io/output_file.h"
#include "onmt/text/bpe_learner.h"
#include "onmt/text/features.h"
#include "onmt/text/letter_case.h"
#include "onmt/text/line_sample.h"
#include "onmt/text/subword_learner.h"

namespace onmt {
namespace {

constexpr std::size_t kBlockBytes = 1 << 20;
constexpr Index kSampleBytes = 16 << 20;

std::string detokenized(const Tokenizer& tokenizer, const std::string& line) {
  std::vector<std::string> tokens;
  for_each_part(with_single_spaces(line), ' ',
                [&](std::string_view token) { tokens.emplace_back(token); });
  return tokenizer.detokenize(tokens);
}

// The first line with text tells how many features each word has.
void transform(const TokenizeOptions& options, Tokenizer::Parts parts, LineReader& input,
               OutputFile& output) {
  const Index case_features = options.detokenize && parts.words.rules().case_feature ? 1 : 0;
  ThreadPool pool(options.threads);
  std::optional<Index> features;
  for (bool has_more = true; has_more;) {
    std::vector<std::string> lines;
    std::string line;
    for (std::size_t bytes = 0; bytes < kBlockBytes && (lines.empty() || input.is_ready()) &&
                                (has_more = input.next(line));
         bytes += sizeof(std::string) + line.size()) {
      if (!features && !is_blank(line)) features = std::max(features_in(line), case_features);
      const std::string problem = feature_problem(line, features.value_or(0));
      if (!problem.empty()) input.reject(problem);
      lines.push_back(problem.empty() ? line : "");
    }
    parts.given_features = features.value_or(case_features) - case_features;
    const Tokenizer tokenizer(parts);
    pool.for_each(std::ssize(lines), [&](Index i) {
      lines[i] =
          options.detokenize ? detokenized(tokenizer, lines[i]) : tokenizer.tokenize(lines[i]);
    });
    for (const std::string& result : lines) output.write(result + "\n");
    output.flush();
  }
}

std::string learned_codes(const TokenizeOptions& options, const Tokenizer& tokenizer,
                          LineReader& input) {
  const WordSplitter& splitter = tokenizer.parts().words;
  std::unordered_map<std::string, Index> counts;
  for (std::string line; input.next(line);)
    for (const Word& word : splitter(tokenizer.normalize(line)))
      if (!word.is_protected)
        ++counts[splitter.rules().case_feature ? lowered(word.text) : word.text];

  BpeStyle style = options.tokenizer.bpe_style;
  style.fuses_end = style == BpeStyle{};
  std::string codes = learn_bpe(counts, options.size, style);
  const Index merges = std::ranges::count(codes, '\n') - 1;
  if (merges == 0)
    throw InputError("{} has too little text to learn from. Give more.", input.name());
  log::info("Learned {} merges from {} distinct words.", merges, counts.size());
  return codes;
}

std::string learned_model(const TokenizeOptions& options, const Tokenizer& tokenizer,
                          LineReader& input) {
  LineSample sample(kSampleBytes, Random(1));
  for (std::string line; input.next(line);) sample.add(tokenizer.normalize(line));
  const std::vector<std::string> lines = sample.take();
  const SubwordModel model = learn_subwords(lines, options.subword, options.size);
  log::info("Learned {} pieces from {} of {} lines.", model.size(), lines.size(),
            sample.lines_seen());
  return model.serialized();
}

void check_one_job(const TokenizeOptions& o) {
  const bool learns = !o.save_bpe.empty() || !o.save_sp.empty();
  const bool applies = o.detokenize || o.output != "-" || !o.tokenizer.bpe_model.empty() ||
                       !o.tokenizer.sp_model.empty();
  if ((learns && applies) || (!o.save_bpe.empty() && !o.save_sp.empty()))
    throw InputError("-save_bpe or -save_sp only learns a model. Apply it in a second run.");
  if (!o.save_sp.empty() && o.tokenizer != TokenizerOptions{})
    throw InputError("SentencePiece learns from raw text. Leave out the other tokenizer options.");
}

}  // namespace

void TokenizeOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("input", input, "The text; - is standard input.");
  v("output", output, "Where the result goes; - is standard output.");
  v("detokenize", detokenize, "Undo joiners, the case feature, or SentencePiece.");
  v("threads", threads, "Threads to use; 0 means all usable cores.", between(0, 1024))
      .alias("nparallel");
  v.group("Tokenizer");
  tokenizer.describe(v);
  v.group("Learning");
  v("save_bpe", save_bpe, "Learn BPE codes from the input's words, and write them here.");
  v("save_sp", save_sp,
    "Learn a SentencePiece model from up to 16 MiB of the input, and write it here.");
  v("subword", subword, "The kind of SentencePiece model for -save_sp.",
    Choices<SubwordKind>{{"unigram", SubwordKind::unigram},
                         {"bpe", SubwordKind::bpe},
                         {"char", SubwordKind::character}})
      .needs("-save_sp", [this] { return !save_sp.empty(); });
  v("size", size, "The merges or pieces to learn.", between(1, 1e7))
      .needs("-save_bpe or -save_sp", [this] { return !save_bpe.empty() || !save_sp.empty(); });
  reading.describe(v);
  describe_normalization(v, normalization);
}

void tokenize_file(TokenizeOptions options, const Settings& given) {
  const bool learns = !options.save_bpe.empty() || !options.save_sp.empty();
  const bool has_pieces = !options.tokenizer.sp_model.empty();
  // As in OpenNMT, learning splits at spaces unless told otherwise.
  if ((learns || has_pieces) && !given.contains("mode"))
    options.tokenizer.rules.mode = WordRules::Mode::space;
  if (options.detokenize && !has_pieces) options.tokenizer.rules.joiner_annotate = true;
  refuse_ineffective_options(options, given);
  check_one_job(options);

  const Tokenizer::Parts parts =
      (learns ? TokenizerOptions{options.tokenizer.rules} : options.tokenizer)
          .open(options.normalization, options.reading);
  LineReader input(options.input, options.reading);
  OutputFile output(learns ? options.save_bpe + options.save_sp : options.output);
  if (!learns)
    transform(options, parts, input, output);
  else
    output.write((options.save_sp.empty() ? learned_codes : learned_model)(
        options, Tokenizer(parts), input));
  output.commit();
}

}  // namespace onmt
