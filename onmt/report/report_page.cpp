#include "onmt/report/report_page.h"

#include <embedded/report_css.h>
#include <fmt/core.h>

#include <algorithm>

#include "onmt/report/chart.h"
#include "onmt/report/formatting.h"
#include "onmt/report/record_format.h"

namespace onmt {
namespace {

// A killed run cannot update its page, so this script marks a page that is too old as stopped. The
// Content-Security-Policy allows only the script with this SHA-256.
constexpr std::string_view kSilenceScript =
    R"(<script>for (const run of document.querySelectorAll("[data-until]"))
  if (Date.now() / 1000 > run.dataset.until)
    [run.hidden, run.nextElementSibling.hidden] = [true, false];</script>
)";
constexpr std::string_view kSilenceScriptHash = "66iD0mIQ5/pLOYA7b+KIJv0g7WNi07plWqrfF4hYEIw=";

std::string status_badge(std::string_view current) {
  for (const auto& [status, word] :
       {std::pair{"running", "Running"}, {"finished", "Finished"}, {"failed", "Failed"}})
    if (current == status) return fmt::format(R"(<b class="badge {}">{}</b>)", status, word);
  return R"(<b class="badge stopped">Stopped</b>)";
}

// A running run has a second, hidden line, which the page's script shows once the first is too old.
std::string status_lines(const RunRecord& run) {
  const auto line = [&](std::string_view attribute, std::string_view status, std::string_view why) {
    return fmt::format("<p class=\"status\"{}>{} <time>{}</time> {}</p>\n", attribute,
                       status_badge(status), as_local_time(run.time), as_html(why));
  };
  if (run.status != "running") return line("", run.status, run.reason);
  return line(fmt::format(R"( data-until="{:.0f}")", double(run.time) + kLongestSilence),
              run.status, "A live run renews this time every minute.") +
         line(" hidden", "interrupted", kReasonForSilence);
}

std::string info_card(const std::string& name, const std::string& value,
                      const std::string& detail) {
  return fmt::format("<div><dt>{}</dt><dd><b>{}</b>{}</dd></div>", name, value, detail);
}

std::string best_card(const RunRecord& run) {
  const std::string name = "Best " + as_html(run.setup.validation_metric);
  if (!run.best) return info_card(name, "–", "Not validated");
  const BestModel& best = *run.best;
  return info_card(
      name, fmt::format("{:.2f}", best.score),
      (best.update > 0 ? fmt::format("Epoch {}, update {}<br>", best.epoch, as_count(best.update))
                       : "") +
          as_isolated_html(best.file));
}

std::string final_score_cards(const RunRecord& run) {
  std::string html;
  if (run.best)
    for (const auto& [name, score] : run.best->final_scores)
      html += info_card("Final " + as_html(name), fmt::format("{:.2f}", score),
                        "On the validation set");
  return html;
}

std::string cards_of(const RunRecord& run) {
  const RunSetup& setup = run.setup;
  const std::string end = setup.last_update > 0 ? "Of " + as_count(setup.last_update) + "; " : "";
  return "<dl class=\"facts\">" + best_card(run) + final_score_cards(run) +
         info_card("Updates", as_count(run.updates),
                   fmt::format("{}{} {}", end, end.empty() ? "Epoch" : "epoch", run.epoch)) +
         info_card("Time", as_duration(run.seconds),
                   (setup.workers > 1 ? fmt::format("{} × ", setup.workers) : "") +
                       as_isolated_html(setup.device)) +
         info_card("Parameters", as_short_number(double(setup.parameters)),
                   as_isolated_html(setup.model_type)) +
         "</dl>\n";
}

std::string option_value(const RunRecord& run, const std::string& name) {
  const auto found = run.setup.options.find(name);
  return found == run.setup.options.end() ? "–" : found->second;
}

std::string option_list(const RunRecord& run, const std::set<std::string>& names) {
  std::string html;
  for (const std::string& name : names)
    html += fmt::format("<div><dt>-{}</dt><dd>{}</dd></div>", as_html(name),
                        as_isolated_html(option_value(run, name)));
  return "<dl class=\"options\">" + html + "</dl>\n";
}

std::string option_table(Runs runs, const std::set<std::string>& names) {
  std::string html = "<tr><th>Option</th>";
  for (Index i = 0; i < std::ssize(runs); ++i) html += "<th>" + run_label(runs, i) + "</th>";
  for (const std::string& name : names) {
    html += "</tr><tr><td>-" + as_html(name) + "</td>";
    for (const RunRecord& run : runs)
      html += "<td>" + as_isolated_html(option_value(run, name)) + "</td>";
  }
  return R"(<div class="table" tabindex="0"><table>)" + html + "</tr></table></div>\n";
}

std::string overview_section(Runs runs) {
  std::string html;
  for (Index i = 0; i < std::ssize(runs); ++i) {
    const RunRecord& run = runs[i];
    if (runs.size() > 1) html += "<h3>" + run_label(runs, i) + "</h3>";
    html += status_lines(run) + cards_of(run);
  }
  if (std::ranges::any_of(runs, [&](auto& run) { return run.setup.data != runs[0].setup.data; }))
    html +=
        "<p class=\"note\">These runs have different data sets, so their scores may not be "
        "comparable.</p>\n";
  return html;
}

std::string warnings_section(Runs runs) {
  std::string html;
  for (Index i = 0; i < std::ssize(runs); ++i) {
    const std::string whose = runs.size() > 1 ? run_label(runs, i) + ", " : "";
    for (const RunWarning& warning : runs[i].warnings)
      html += fmt::format("<li><small>{}{}{}</small>{}</li>\n", whose, as_local_time(warning.time),
                          warning.count > 1 ? ", " + as_count(warning.count) + " times" : "",
                          as_html(warning.text));
    if (runs[i].omitted_warnings > 0)
      html += fmt::format("<li>{}{} more, between the first and the latest, are in the log.</li>",
                          whose, as_count(runs[i].omitted_warnings));
  }
  return html.empty() ? "" : "<h2>Warnings</h2>\n<ul class=\"warnings\">" + html + "</ul>\n";
}

std::string options_section(Runs runs) {
  std::set<std::string> differing;
  std::set<std::string> others;
  for (const RunRecord& run : runs)
    for (const auto& option : run.setup.options) {
      const auto differs = [&](const RunRecord& other) {
        return option_value(other, option.first) != option.second;
      };
      const bool is_differing = runs.size() > 1 ? std::ranges::any_of(runs, differs)
                                                : run.setup.chosen.contains(option.first);
      (is_differing ? differing : others).insert(option.first);
    }
  return fmt::format(
      "<h2>Options <small>that differ {}</small></h2>\n{}"
      "<details><summary>The other {}</summary>{}</details>\n",
      runs.size() > 1 ? "between the runs" : "from the defaults",
      runs.size() > 1 ? option_table(runs, differing) : option_list(runs[0], differing),
      others.size(), option_list(runs[0], others));
}

}  // namespace

std::string run_label(Runs runs, Index run) {
  return line_key(run) + as_isolated_html(runs[run].setup.name);
}

void write_report(Runs runs, OutputFile& file, bool is_live) {
  const std::string title =
      runs.size() == 1 ? runs[0].setup.name : fmt::format("{} runs compared", runs.size());
  file.write(fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{3}'">
{0}<title>{1} · Training report</title>
<style>
{2}</style>
</head>
<body>
<main>
<header><small>Training report</small><h1><bdi>{1}</bdi></h1></header>
)",
                         is_live ? "<meta http-equiv=\"refresh\" content=\"30\">\n" : "",
                         as_html(title), embedded::report_css, kSilenceScriptHash));
  for (const auto section :
       {overview_section, curves_section, warnings_section, samples_section, options_section})
    file.write(section(runs));
  file.write("</main>\n");
  if (std::ranges::count(runs, "running", &RunRecord::status) > 0) file.write(kSilenceScript);
  file.write(data_element(runs) + "\n</body>\n</html>\n");
  file.commit();
}

}  // namespace onmt
