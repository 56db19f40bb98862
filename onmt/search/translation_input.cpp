#include "onmt/search/translation_input.h"

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/text/features.h"
#include "onmt/text/keyed_line.h"

namespace onmt {
namespace {

// Lines are sorted by length within a window. This many batches leave little to gain.
constexpr Index kBatchesPerWindow = 100;
constexpr std::size_t kMostWindowBytes = 16 << 20;

}  // namespace

TranslationInput::TranslationInput(const TranslateOptions& options)
    : options_(options), source_(options.src, options.reading) {
  if (!options.tgt.empty()) reference_.emplace(options.tgt, options.reading);
  for (std::string line; options.idx_files && reference_ && reference_->next(line);) {
    const auto [key, text] = KeyedLine(line);
    if (!key.empty() && !references_by_key_.emplace(key, text).second)
      reference_->reject(fmt::format("the key '{}' comes twice. Give each line its own.", key));
  }
}

InputWindow TranslationInput::next_window(const Codec& source, const Codec& target) {
  InputWindow window;
  std::size_t bytes = 0;
  for (std::string line; std::ssize(window.lines) < kBatchesPerWindow * options_.batch_size &&
                         bytes < kMostWindowBytes && (window.lines.empty() || source_.is_ready()) &&
                         next_source(line);) {
    bytes += line.size();
    if (options_.idx_files) {
      KeyedLine keyed(line);
      window.keys.push_back(std::move(keyed.key));
      line = std::move(keyed.text);
    }
    window.sources.push_back(encoded(line, source, source_));
    window.lines.push_back(line);
    if (!reference_) continue;
    window.references.push_back(reference_for(window));
    window.targets.push_back(encoded(window.references.back(), target, *reference_));
  }
  return window;
}

bool TranslationInput::next_source(std::string& line) {
  if (source_.next(line)) return true;
  while (reference_ && reference_->next(line))
    if (!is_blank(line)) refuse_line_counts();
  return false;
}

// Of the window's last line. A blank one at the source's end needs none.
std::string TranslationInput::reference_for(const InputWindow& window) {
  std::string line;
  if (!options_.idx_files) {
    if (!reference_->next(line) && !is_blank(window.lines.back())) refuse_line_counts();
    return line;
  }
  const auto found = references_by_key_.find(window.keys.back());
  if (found == references_by_key_.end() && !window.keys.back().empty())
    throw InputError("{}:{}: {} has no line with the key '{}'. Add one.", source_.name(),
                     source_.line_number(), reference_->name(), window.keys.back());
  return found != references_by_key_.end() ? found->second : line;
}

EncodedText TranslationInput::encoded(const std::string& line, const Codec& codec,
                                      LineReader& reader) const {
  if (const std::string problem = feature_problem(line, codec.tokenizer().parts().given_features);
      !problem.empty()) {
    reader.reject(problem);
    return {};
  }
  EncodedText text = codec.encode(line);
  if (std::ssize(text.ids) <= options_.max_source_length) return text;
  log::warning(
      "{}:{} has {} tokens, and only the first {} are read. Split it into sentences, or raise "
      "-max_source_length.",
      reader.name(), reader.line_number(), text.ids.size(), options_.max_source_length);
  const auto first = [&](const auto& all, Index each) {
    return std::vector(all.begin(), all.begin() + options_.max_source_length * each);
  };
  return {first(text.ids, 1), first(text.tokens, 1),
          first(text.features, std::ssize(codec.features()))};
}

void TranslationInput::refuse_line_counts() {
  for (std::string line; source_.next(line) || reference_->next(line);) {
  }
  throw InputError("{} has {} lines and {} has {}. -tgt needs one reference for each source line.",
                   source_.name(), source_.line_number(), reference_->name(),
                   reference_->line_number());
}

}  // namespace onmt
