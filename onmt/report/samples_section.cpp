#include <fmt/core.h>

#include <algorithm>

#include "onmt/report/formatting.h"
#include "onmt/report/report_page.h"
#include "onmt/text/fields.h"

namespace onmt {
namespace {

std::string text_row(const std::string& label_html, const std::string& text) {
  return fmt::format(R"(<dt>{}</dt><dd dir="auto">{}</dd>)", label_html, as_html(text));
}

// Each word above its tag. A wrong tag is struck out, above the right one.
std::string tags_row(const std::string& label_html, const Sample& sample) {
  const auto words = split_at_blanks(sample.source);
  const auto right = split_at_blanks(sample.reference);
  const auto given = split_at_blanks(sample.output);
  std::string html;
  for (std::size_t i = 0; i < std::min({words.size(), right.size(), given.size()}); ++i)
    html += fmt::format("<span><span>{}</span>{}</span>", as_html(words[i]),
                        given[i] == right[i] ? fmt::format("<small>{}</small>", as_html(given[i]))
                                             : fmt::format("<del>{}</del><ins>{}</ins>",
                                                           as_html(given[i]), as_html(right[i])));
  return fmt::format(R"(<dt>{}</dt><dd class="tags" dir="auto">{}</dd>)", label_html, html);
}

// One validation line, with the output of each run that sampled it.
struct SampleCard {
  std::string line;
  std::string last_source;
  std::string rows;

  void add(const Sample& sample, const std::string& model_type, const std::string& label_html) {
    if (model_type == "seqtagger" || model_type == "lisa") {
      rows += tags_row(label_html, sample);
      return;
    }
    const bool is_first = rows.empty();
    // Runs with different vocabularies may see different source text.
    if (is_first || sample.source != last_source)
      rows += text_row(model_type == "lm" ? "Prompt" : "Source", sample.source);
    last_source = sample.source;
    if (is_first) rows += text_row("Reference", sample.reference);
    rows += text_row(label_html, sample.output);
  }
};

}  // namespace

std::string samples_section(Runs runs) {
  std::vector<SampleCard> cards;
  for (Index i = 0; i < std::ssize(runs); ++i) {
    if (!runs[i].best) continue;
    const std::string& type = runs[i].setup.model_type;
    Index number = 0;
    for (const Sample& sample : runs[i].best->samples) {
      const std::string line = fmt::format("{} {} {}", type, number++, sample.reference);
      auto card = std::ranges::find(cards, line, &SampleCard::line);
      if (card == cards.end()) card = cards.insert(card, {line});
      card->add(sample, type, runs.size() > 1 ? run_label(runs, i) : "Output");
    }
  }
  if (cards.empty()) return "";
  std::string html = "<h2>Samples <small>from validation, by the best model</small></h2>\n";
  for (const SampleCard& card : cards) html += "<dl class=\"sample\">" + card.rows + "</dl>\n";
  return html;
}

}  // namespace onmt
