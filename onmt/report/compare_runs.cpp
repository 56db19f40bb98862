#include "onmt/report/compare_runs.h"

#include <algorithm>
#include <ctime>
#include <filesystem>

#include "onmt/base/error.h"
#include "onmt/io/output_file.h"
#include "onmt/report/record_format.h"
#include "onmt/report/report_page.h"

namespace onmt {
namespace {

std::string report_of(const std::string& run) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(run, ignored)) return run;
  std::string path = run + kReportSuffix;
  if (!std::filesystem::exists(path, ignored))
    throw InputError(
        "'{}' is no file, and there is no '{}'. Name a run's -save_model prefix, or its report.",
        run, path);
  return path;
}

void add_run(std::vector<RunRecord>& runs, RunRecord run) {
  if (run.status == "running" && run.time < std::time(nullptr) - kLongestSilence) {
    run.status = "interrupted";
    run.reason = kReasonForSilence;
  }
  const std::string name = run.setup.name;
  const auto has_its_name = [&](const RunRecord& r) { return r.setup.name == run.setup.name; };
  for (int n = 2; std::ranges::any_of(runs, has_its_name); ++n)
    run.setup.name = fmt::format("{} ({})", name, n);
  runs.push_back(std::move(run));
}

}  // namespace

void ComparisonOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("runs", runs, "Each run's -save_model prefix, or its report; or an earlier comparison.")
      .positional()
      .required();
  v("output", output, "Where the HTML page goes; - is standard output.").required();
}

void compare_runs(const ComparisonOptions& options) {
  std::vector<RunRecord> runs;
  for (const std::string& given : options.runs) {
    const std::string path = report_of(given);
    std::vector<RunRecord> found = read_report(path);
    // Runs in different folders are often all called "model".
    if (found.size() == 1 && path.ends_with(kReportSuffix))
      found[0].setup.name = path.substr(0, path.rfind(kReportSuffix));
    for (RunRecord& run : found) add_run(runs, std::move(run));
  }
  OutputFile output(options.output);
  write_report(runs, output, /*is_live=*/false);
}

}  // namespace onmt
