#include "onmt/commands/analyze_file.h"

#include <fmt/format.h>

#include "onmt/base/stopwatch.h"
#include "onmt/data/as_pair.h"
#include "onmt/formats/tree_columns.h"
#include "onmt/metrics/analysis_scores.h"
#include "onmt/preprocess/column_check.h"
#include "onmt/search/analyze.h"
#include "onmt/text/features.h"
#include "onmt/text/fields.h"
#include "onmt/translate/loaded_model.h"

namespace onmt {
namespace {

class AnalysisJob {
 public:
  AnalysisJob(const TagOptions& options, const Settings& given, const Lisa& model)
      : options_(options),
        model_(model),
        ctx_(model.backend(), Context::Mode::inference),
        roles_(options.output) {
    layout_ = *ColumnLayout::stored_as(model.source_codec().input_form().columns);
    if (given.contains("format") && options.layout.format != layout_.format) layout_ = {};
    layout_ = with_settings(layout_, given);
    if (layout_.format == "conll") layout_.format = "lisa";
    if (layout_.format != "lines") layout_ = layout_.completed();
    check_options();
    if (!options.output_trees.empty()) trees_.emplace(options.output_trees);
  }

  void run() {
    LineReader lines(options_.input.src, options_.input.reading);
    name_ = lines.name();
    if (layout_.format == "lines")
      read_lines(lines);
    else
      read_columns(
          ColumnReader(std::move(lines), layout_, /*needs_tags=*/false, /*reads_analyses=*/true));
    answer();
    std::vector files = {&roles_};
    if (trees_) files.push_back(&*trees_);
    OutputFile::commit_together(files);
    log_scores();
  }

 private:
  struct Sentence {
    ColumnSentence columns;  // For a line of text, only its number.
    std::vector<std::string> words;
    EncodedText encoded;
    std::string surface_form;
  };

  bool takes(std::string_view part) const { return std::ranges::count(options_.given, part) > 0; }

  void check_options() const {
    for (const std::string& part : options_.given)
      if (part != "predicates" && part != "trees")
        throw InputError("-given takes predicates and trees, not '{}'.", part);
    for (const auto& [part, column] : {std::pair{"predicates", "predicate"}, {"trees", "head"}})
      if (takes(part) && !layout_.find(column))
        throw InputError("-given {} needs a column '{}'. Check -format and -columns.", part,
                         column);
    if (options_.input.idx_files || !options_.input.tgt.empty())
      throw InputError(
          "LISA takes gold labels from columns, and no keys. Remove -tgt and -idx_files.");
    const Index wanted = model_.source_codec().tokenizer().parts().given_features;
    if (layout_.format == "lines" && to_settings(layout_).size() > 1)
      throw InputError("-columns and similar options need -format lisa, srl or conllu.");
    if (layout_.format != "lines" && std::ssize(layout_.selected.feature_columns) != wanted)
      throw InputError(
          "The model reads {} features, and the columns give {}. Check -feature_columns.", wanted,
          layout_.selected.feature_columns.size());
  }

  void read_lines(LineReader& lines) {
    const Index features = model_.source_codec().tokenizer().parts().given_features;
    for (std::string line; lines.next(line);) {
      line = with_single_spaces(line);
      Sentence sentence{{.first_line = lines.line_number()}, split_at<std::string>(line, ' ')};
      if (std::ssize(sentence.words) > Analysis::kMaxWords)
        lines.reject(fmt::format("this line has over {} words. Give a sentence a line.",
                                 Analysis::kMaxWords));
      if (const std::string problem = feature_problem(line, features);
          !problem.empty() && !line.empty())
        lines.reject(problem);
      for (std::string& word : sentence.words)
        word = std::string(split_features(word, features)[0]);
      add(std::move(sentence), line, lines.is_ready());
    }
  }

  void read_columns(ColumnReader reader) {
    ColumnLayout words_only = layout_;
    words_only.selected.feature_columns.clear();
    ColumnCheck check(name_, words_only, model_.source_codec(), model_.target_codec());
    for (ColumnSentence columns; reader.next(columns);) {
      const std::string source = columns.examples.empty() ? "" : columns.examples[0].source;
      Sentence sentence{std::move(columns)};
      for (std::size_t t = 0; t < sentence.columns.tokens.size(); ++t)
        sentence.words.emplace_back(
            sentence.columns.cell(t, *layout_.find(layout_.selected.word_column)));
      if (takes("trees") && !source.empty() && sentence.columns.analysis.heads.empty())
        throw InputError("{}:{}: this sentence has no tree. Add it, or leave out -given trees.",
                         name_, sentence.columns.line_of(0));
      check.add(sentence.columns.first_line, source, "");
      add(std::move(sentence), source, reader.is_ready());
    }
    check.refuse_if_shifted();
  }

  // Answers at once if more input would have to be waited for.
  void add(Sentence sentence, std::string_view source, bool has_more) {
    constexpr std::size_t kSentencesAtOnce = 2000;
    sentence.encoded = model_.source_codec().encode(source);
    if (sentence.encoded.ids.size() != sentence.words.size())
      throw InputError("{}:{}: the model's tokenizer joins or drops words of this sentence.", name_,
                       sentence.columns.first_line);
    sentence.surface_form = fmt::to_string(fmt::join(sentence.encoded.tokens, " "));
    waiting_.push_back(std::move(sentence));
    if (!has_more || waiting_.size() == kSentencesAtOnce) answer();
  }

  void answer() {
    std::vector<TokenPair> pairs;
    std::vector<Analysis> analyses(waiting_.size());
    for (std::size_t i = 0; i < waiting_.size(); ++i) {
      pairs.emplace_back(as_pair(waiting_[i].encoded, {})).surface_form = waiting_[i].surface_form;
      const Analysis& gold = waiting_[i].columns.analysis;
      if (takes("predicates")) analyses[i].predicates = gold.predicates;
      if (takes("trees")) analyses[i] = {{}, gold.heads, gold.relations, analyses[i].predicates};
    }
    analyze(ctx_, model_, pairs, analyses, {options_.input.batch_size, options_.tree_weight});
    for (std::size_t i = 0; i < waiting_.size(); ++i) write(waiting_[i], analyses[i]);
    waiting_.clear();
    roles_.flush();
    if (trees_) trees_->flush();
  }

  void write(const Sentence& sentence, const Analysis& analysis) {
    if (trees_ && layout_.format == "conllu")
      trees_->write(as_conllu(sentence.columns, layout_, analysis));
    if (sentence.words.empty()) return;
    if (trees_ && layout_.format != "conllu") trees_->write(as_conllu(sentence.words, analysis));
    roles_.write(as_role_columns(sentence.words, analysis));
    scores_.add(sentence.columns.analysis, analysis);
    ++sentences_;
    words_ += std::ssize(sentence.words);
  }

  void log_scores() {
    log::info("Tagged {} sequences ({} tokens) in {:.3f} s", sentences_, words_,
              stopwatch_.seconds());
    if (options_.time && sentences_ > 0)
      log::info("Average sentence tagging time (in seconds): {:.6f}",
                stopwatch_.seconds() / double(sentences_));
    for (const auto& [name, value] : scores_.of_syntax())
      if (name == "POS" || !takes(name == "Predicate F1" ? "predicates" : "trees"))
        log::info("{}: {:.2f}", name, value);
    if (const TagScores& roles = scores_.roles(); roles.recall() > 0)
      log::info("Span F1: {:.2f} (precision {:.2f}, recall {:.2f})", roles.f1(), roles.precision(),
                roles.recall());
  }

  const TagOptions& options_;
  const Lisa& model_;
  Context ctx_;
  ColumnLayout layout_;
  std::string name_;
  OutputFile roles_;
  std::optional<OutputFile> trees_;
  std::vector<Sentence> waiting_;
  AnalysisScores scores_;
  Stopwatch stopwatch_;
  Index sentences_ = 0;
  Index words_ = 0;
};

}  // namespace

void analyze_file(const ModelFile& file, const TagOptions& options, const Settings& given) {
  const LoadedModel<Lisa> model(file, options.device);
  AnalysisJob(options, given, *model).run();
}

}  // namespace onmt
