#include "onmt/commands/line_outputs.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include "onmt/base/unicode.h"

namespace onmt {
namespace {

using Json = nlohmann::ordered_json;

double to_four_places(double value) { return std::round(value * 1e4) / 1e4; }

Json json_of(const Translation& translation) {
  Json words = Json::array(), confidences = Json::array(), alignment = Json::array();
  for (const Translation::Word& word : translation.words) {
    words.push_back(word.text);
    confidences.push_back(to_four_places(word.confidence));
    alignment.push_back(word.source);
  }
  return {{"text", translation.text},
          {"score", to_four_places(translation.score)},
          {"log_prob", to_four_places(translation.log_prob)},
          {"truncated", translation.is_truncated},
          {"failed_checks", translation.failed_checks},
          {"words", words},
          {"confidences", confidences},
          {"alignment", alignment}};
}

Json json_of(const LineOutputs::Line& line, Index number) {
  Json json = {{"line", number}, {"source", line.source}};
  if (!line.key.empty()) json["key"] = line.key;
  if (line.reference)
    json["reference"] = {{"log_prob", to_four_places(line.reference->log_prob)},
                         {"tokens", line.reference->tokens}};
  return json;
}

std::string dumped(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace

LineOutputs::LineOutputs(const TranslateOptions& options)
    : is_json_(options.output_format == TranslateOptions::OutputFormat::jsonl),
      with_score_(options.with_score),
      text_(options.output) {
  if (!options.save_attention.empty()) attention_.emplace(options.save_attention);
}

void LineOutputs::write_text(const std::string& key, const std::string& text,
                             std::string_view ending) {
  text_.write(key.empty() || text.empty() ? key + text : key + " " + text);
  text_.write(ending);
  if (text_.is_stream()) text_.flush();
}

void LineOutputs::write(const Line& line, const TextJob& job, std::span<const Translation> n_best) {
  ++lines_;
  for (Index rank = 0; rank < std::ssize(n_best); ++rank) {
    const Translation& t = n_best[rank];
    if (!is_json_)  // A stored translation may have several lines.
      write_text(line.key, replaced(t.text, "\n", " "),
                 with_score_ ? fmt::format("\t{:.4f}\n", t.score) : "\n");
    for (const Segment& segment : job.segments())
      if (const std::string& record = segment.translations[rank].attention;
          attention_ && !record.empty())
        attention_->write(fmt::format(
            "{} ||| {}\n", line.key.empty() ? std::to_string(lines_) : line.key, record));
  }
  if (!is_json_) return;
  Json json = json_of(line, lines_);
  json["source_words"] = job.source_words();
  for (const Translation& t : n_best) json["translations"].push_back(json_of(t));
  write_text("", dumped(json), "\n");
}

void LineOutputs::write_score(const Line& line) {
  ++lines_;
  if (is_json_) return write_text("", dumped(json_of(line, lines_)), "\n");
  const std::optional<PairScore>& score = line.reference;
  write_text(line.key, score ? fmt::format("{:.4f}\t{}", score->log_prob, score->tokens) : "",
             "\n");
}

void LineOutputs::commit() {
  std::vector<OutputFile*> files = {&text_};
  if (attention_) files.push_back(&*attention_);
  OutputFile::commit_together(files);
}

}  // namespace onmt
