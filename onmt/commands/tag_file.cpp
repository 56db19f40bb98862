#include "onmt/commands/tag_file.h"

#include <fmt/format.h>

#include "onmt/base/stopwatch.h"
#include "onmt/base/unicode.h"
#include "onmt/commands/analyze_file.h"
#include "onmt/formats/column_reader.h"
#include "onmt/metrics/tag_scores.h"
#include "onmt/preprocess/column_check.h"
#include "onmt/search/tagging.h"
#include "onmt/translate/loaded_model.h"

namespace onmt {
namespace {

constexpr std::size_t kColumnLinesAtOnce = 50'000;

// The layout of a CoNLL input. Absent if the input is lines of text or feature vectors.
std::optional<ColumnLayout> layout_for(const TagOptions& options, const Settings& given,
                                       const Model& tagger) {
  const Codec& source = tagger.source_codec();
  ColumnLayout layout =
      ColumnLayout::stored_as(source.input_form().columns).value_or(ColumnLayout{"lines"});
  if (given.contains("format") && options.layout.format != layout.format) layout = {};
  layout = with_settings(layout, given);
  if (layout.format == "lines") {
    for (const auto& [name, setting] : to_settings(options.layout))
      if (name != "format") throw InputError("-{} needs -format conll, conllu or srl.", name);
    return std::nullopt;
  }
  if (options.input.idx_files || !options.input.tgt.empty())
    throw InputError(
        "A CoNLL file holds its own tags, and no keys. Remove -tgt and -idx_files, or "
        "add -format lines.");
  layout = layout.completed();
  if (source.input_form().frame_size > 0 || layout.has_analyses() ||
      layout.has_semantic_roles() != is_role_labeler(tagger))
    throw InputError("The model was not trained on such input as -format {}.", layout.format);
  if (const Index wanted = source.tokenizer().parts().given_features; layout.features() != wanted)
    throw InputError(
        "The model reads {} features, and the columns give {}. Check -feature_columns.", wanted,
        layout.features());
  return layout;
}

class TagJob {
 public:
  TagJob(const TagOptions& options, const Tagger& tagger)
      : options_(options),
        tagger_(tagger),
        ctx_(tagger.backend(), Context::Mode::inference),
        output_(options.output),
        scores_(is_role_labeler(tagger)) {}

  void tag_lines() {
    InputReader input(options_.input, tagger_.source_codec(), tagger_.target_codec());
    for (InputWindow w; !(w = input.next_window()).lines.empty(); output_.flush()) {
      const Index first_line = sequences_ + 1;
      const std::vector<std::string> tags = tags_for(w.sources);
      for (std::size_t i = 0; i < tags.size(); ++i) {
        output_.write(w.answer(i, tags[i]) + "\n");
        if (w.targets.empty()) continue;
        if (w.targets[i].ids.size() != w.sources[i].ids.size())
          throw InputError(
              "{}:{}: there are {} tokens, and -tgt has {} tags for them. Give one for each.",
              input.name(), first_line + Index(i), w.sources[i].ids.size(),
              w.targets[i].ids.size());
        scores_.add(fmt::to_string(fmt::join(w.targets[i].tokens, " ")), tags[i]);
      }
    }
  }

  void tag_columns(const ColumnLayout& layout) {
    ColumnReader reader(LineReader(options_.input.src, options_.input.reading), layout, false);
    ColumnCheck check(reader.name(), layout, tagger_.source_codec(), tagger_.target_codec());
    for (std::vector<ColumnSentence> window; !(window = next_window(reader)).empty();
         output_.flush()) {
      std::vector<EncodedText> sources;
      for (const ColumnSentence& sentence : window)
        for (const auto& [source, gold] : sentence.examples) {
          check.add(sentence.line_of(0), source, gold);
          sources.push_back(tagger_.source_codec().encode(source));
          if (sources.back().ids.size() != sentence.tokens.size())
            throw InputError("{}:{}: the model's tokenizer joins or drops words of this sentence.",
                             reader.name(), sentence.line_of(0));
        }
      check.refuse_if_shifted();

      const std::vector<std::string> all = tags_for(sources);
      std::span<const std::string> tags = all;
      for (const ColumnSentence& sentence : window) {
        output_.write(reader.with_tags(sentence, tags.first(sentence.examples.size())));
        for (const ColumnSentence::Example& example : sentence.examples) {
          if (check.is_gold(example.tags)) scores_.add(to_nfc(example.tags), tags[0]);
          tags = tags.subspan(1);
        }
      }
    }
  }

  void finish() {
    output_.commit();
    log::info("Tagged {} sequences ({} tokens) in {:.3f} s", sequences_, tokens_,
              stopwatch_.seconds());
    if (options_.time && sequences_ > 0)
      log::info("Average sentence tagging time (in seconds): {:.6f}",
                stopwatch_.seconds() / double(sequences_));
    if (scores_.tokens() == 0) return;
    log::info("Accuracy: {:.2f}, over {} tokens", scores_.accuracy(), scores_.tokens());
    if (marks_spans(tagger_.target_codec().vocabulary()))
      log::info("Span F1: {:.2f} (precision {:.2f}, recall {:.2f})", scores_.f1(),
                scores_.precision(), scores_.recall());
  }

 private:
  static std::vector<ColumnSentence> next_window(ColumnReader& reader) {
    std::vector<ColumnSentence> window;
    std::size_t lines = 0;
    for (ColumnSentence sentence; lines < kColumnLinesAtOnce &&
                                  (window.empty() || reader.is_ready()) && reader.next(sentence);) {
      lines += sentence.lines.size();
      window.push_back(sentence);
    }
    return window;
  }

  std::vector<std::string> tags_for(std::span<const EncodedText> sources) {
    for (const EncodedText& source : sources) tokens_ += std::ssize(source.ids);
    sequences_ += std::ssize(sources);
    return tag_texts(ctx_, tagger_, sources, options_.input.batch_size);
  }

  const TagOptions& options_;
  const Tagger& tagger_;
  Context ctx_;
  OutputFile output_;
  TagScores scores_;
  Stopwatch stopwatch_;
  Index sequences_ = 0;
  Index tokens_ = 0;
};

}  // namespace

void TagOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("model", model, "A model file, or a training run's prefix for its best model.").required();
  v("src", input.src, "What to tag, in the form of the training data; - is standard input.")
      .required();
  v("output", output, "Where the tags go; - is standard output.");
  v("tgt", input.tgt, "Lines of correct tags, against which the result is scored.");
  v("batch_size", input.batch_size, "Sequences tagged together.", between(1, 1e6));
  v("idx_files", input.idx_files, "Each sequence has a key, which comes before its tags.");
  v("time", time, "Log the mean time per sequence.");
  layout.describe(v);
  v.group("LISA");
  v("given", given,
    "What to take from the input instead of predicting it: predicates, trees, or both.");
  v("output_trees", output_trees, "Write the trees to this file, as CoNLL-U.");
  v("tree_weight", tree_weight,
    "How far the roles rely on the tree: by default 1 for a given tree, and 0.5 for the model's "
    "own.",
    between(0, 1));
  input.reading.describe_encoding(v);
  device.describe(v);
}

void tag_file(const TagOptions& options, const Settings& given) {
  refuse_ineffective_options(options, given);
  if (options.input.src == "-" && options.input.tgt == "-")
    throw InputError("-src and -tgt cannot both be standard input. Name a file for one of them.");
  const ModelFile file(options.model);
  if (file.architecture().model_type == ModelType::lisa) return analyze_file(file, options, given);
  for (const char* name : {"given", "output_trees", "tree_weight"})
    if (given.contains(name)) throw InputError("-{} needs a LISA model. Leave it out.", name);
  const LoadedModel<Tagger> tagger(file, options.device);
  const std::optional<ColumnLayout> layout = layout_for(options, given, *tagger);
  TagJob job(options, *tagger);
  if (layout)
    job.tag_columns(*layout);
  else
    job.tag_lines();
  job.finish();
}

}  // namespace onmt
