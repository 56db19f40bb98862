#include "onmt/report/record_format.h"

#include <nlohmann/json.hpp>

#include "onmt/base/error.h"
#include "onmt/io/mapped_file.h"

namespace onmt {

// The members' names are the stored ones, and must stay.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Curve::Point, update, value, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Curve, points, width)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sample, source, reference, output)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(BestModel, file, score, update, epoch, samples,
                                                final_scores)

// A run without a best model stores null.
static void to_json(nlohmann::json& stored, const std::optional<BestModel>& best) {
  if (best) stored = *best;
}

static void from_json(const nlohmann::json& stored, std::optional<BestModel>& best) {
  if (!stored.is_null()) best = stored.get<BestModel>();
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunWarning, time, text, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunSetup, name, model_type, parameters, device, workers, data,
                                   validation_metric, last_update, options, chosen)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRecord, setup, status, reason, time, seconds, updates, epoch,
                                   curves, best, warnings, omitted_warnings)

namespace {

constexpr int kReportVersion = 1;
constexpr std::string_view kDataStart = R"(<script type="application/json" id="onmt-report">)";
constexpr std::string_view kDataEnd = "</script>";

// Checks the counts, since a resumed run adds to them and divides by them.
bool has_sound_counts(const RunRecord& run) {
  const auto is_within = [](Index low, Index n) { return n >= low && n < Index(1) << 48; };
  bool is_sound = is_within(0, run.omitted_warnings);
  for (const RunWarning& warning : run.warnings) is_sound &= is_within(1, warning.count);
  for (const auto& [name, curve] : run.curves) {
    is_sound &= is_within(1, curve.width);
    Index last = -1;
    for (const Curve::Point& point : curve.points) {
      if (!is_within(last + 1, point.update) || !is_within(1, point.count)) return false;
      last = point.update;
    }
  }
  return is_sound;
}

}  // namespace

std::string data_element(std::span<const RunRecord> runs) {
  const nlohmann::json data = {
      {"format", "onmt-report"}, {"version", kReportVersion}, {"runs", runs}};
  std::string element(kDataStart);
  // With '<' escaped, no text can end the element or start a comment in it.
  for (const char c : data.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace))
    element += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return element.append(kDataEnd);
}

std::vector<RunRecord> read_report(const std::string& path) {
  const MappedFile file(path);
  std::string_view text(reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size());
  const std::size_t start = text.find(kDataStart);
  if (start == std::string_view::npos)
    throw InputError("'{}' is not a training report, or is cut short. Name a run's _report.html.",
                     path);
  text.remove_prefix(start + kDataStart.size());

  std::vector<RunRecord> runs;
  try {
    const auto data = nlohmann::json::parse(text.substr(0, text.find(kDataEnd)));
    if (const auto version = data.at("version").get<Index>(); version > kReportVersion)
      throw InputError("'{}' is a report of version {}, and this release reads up to {}. Upgrade.",
                       path, version, kReportVersion);
    data.at("runs").get_to(runs);
  } catch (const nlohmann::json::exception&) {
    runs.clear();
  }
  if (runs.empty() || !std::all_of(runs.begin(), runs.end(), has_sound_counts))
    throw InputError("The data in the report '{}' is damaged. Restore it from a copy.", path);
  return runs;
}

}  // namespace onmt
