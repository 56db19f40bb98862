#include "onmt/report/report_page.h"

#include <embedded/report_css.h>
#include <fmt/core.h>

#include <algorithm>

#include "onmt/io/output_file.h"
#include "onmt/report/formatting.h"
#include "onmt/report/record_format.h"
#include "onmt/report/sections.h"

namespace onmt {
namespace {

// A killed run cannot correct its page, so the page looks at the clock. The policy lets only the
// script of this SHA-256 run.
constexpr std::string_view kSilenceScript =
    R"(<script>for (const run of document.querySelectorAll("[data-until]"))
  if (Date.now() / 1000 > run.dataset.until)
    [run.hidden, run.nextElementSibling.hidden] = [true, false];</script>
)";
constexpr std::string_view kSilenceScriptHash = "66iD0mIQ5/pLOYA7b+KIJv0g7WNi07plWqrfF4hYEIw=";

}  // namespace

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
