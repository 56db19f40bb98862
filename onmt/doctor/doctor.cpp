#include "onmt/doctor/doctor.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "onmt/base/log.h"
#include "onmt/base/thread_pool.h"
#include "onmt/base/version.h"
#include "onmt/cpu/instruction_set.h"
#include "onmt/device/gpu.h"
#include "onmt/device/verdicts.h"
#include "onmt/io/output_file.h"

namespace onmt {
namespace {

using Json = nlohmann::ordered_json;

std::string cpuinfo(std::string_view key) {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);)
    if (line.starts_with(key)) return line.substr(std::min(line.find(':') + 2, line.size()));
  return "";
}

Json describe_cpu() {
  const std::string flags = " " + cpuinfo("flags") + cpuinfo("Features") + " ";
  Json features = Json::array();
  for (const std::string name : {"avx2", "fma", "avx512f", "avx512_vnni", "avx_vnni", "avx512_bf16",
                                 "amx_tile", "asimd", "sve"})
    if (flags.find(" " + name + " ") != std::string::npos) features.push_back(name);
  return {{"name", cpuinfo("model name")},
          {"usable_cores", usable_cores()},
          {"features", features},
          {"instruction_sets", cpu::instruction_sets()}};
}

Json describe_cuda() {
  Json cuda = {{"built_for", built_architectures()}, {"gpus", Json::array()}};
  try {
    const CudaModule::Inventory found = list_gpus();
    cuda["driver"] = cuda_version_text(found.driver_version);
    cuda["runtime"] = cuda_version_text(found.runtime_version);
    for (const CudaModule::Gpu& gpu : found.gpus)
      cuda["gpus"].push_back({{"gpuid", cuda["gpus"].size() + 1},
                              {"name", gpu.name},
                              {"architecture", fmt::format("sm_{}", gpu.capability)},
                              {"memory_mib", gpu.bytes >> 20}});
  } catch (const GpuUnavailable& problem) {
    cuda["problem"] = problem.what();
    cuda["remedy"] = problem.remedy();
  }
  return cuda;
}

// Indented "name: value" lines.
std::string as_text(const Json& facts, const std::string& indent = "") {
  const auto word = [](const Json& value) {
    return value.is_string() ? log::printable(value.get<std::string>()) : value.dump();
  };
  std::string text;
  for (const auto& [name, value] : facts.items()) {
    text += indent + name + ":";
    std::string nested;
    for (const Json& item : value.is_array() ? value : Json::array({value})) {
      if (item.is_object())
        nested += as_text(item, indent + "  ");
      else
        text += " " + word(item);
    }
    const bool is_none = value.is_string() ? word(value).empty() : value.empty();
    text += (is_none ? " none\n" : "\n") + nested;
  }
  return text;
}

std::vector<Index> devices_to_check(const DoctorOptions& options, const Json& cuda) {
  if (!options.gpuid.empty()) return options.gpuid;
  std::vector<Index> devices = {0};
  for (const Json& gpu : cuda["gpus"]) devices.push_back(gpu["gpuid"]);
  return devices;
}

void check_device(Index gpuid, bool is_thorough, ResultSink report) try {
  if (gpuid == 0)
    check_cpu(is_thorough, report);
  else
    check_gpu(gpuid, is_thorough, report);
} catch (const GpuUnavailable& problem) {
  report({fmt::format("GPU {}", gpuid), "probe",
          fmt::format("{} {}", problem.what(), problem.remedy())});
}

}  // namespace

void DoctorOptions::describe(OptionSet& v) {
  v("gpuid", gpuid, "Check only these devices; 0 is the CPU. By default all.", at_least(0));
  v("quick", quick, "Leave out the large sizes.");
  v("json", json, "Report as JSON.");
  v("fast_path", fast_path,
    "Only compare this fast path with the plain one, and print the verdict.")
      .needs("one GPU (-gpuid 1)", [this] { return gpuid.size() == 1 && gpuid[0] > 0; });
  v("precision", precision, "The precision of that comparison.", precision_choices())
      .needs("-fast_path", [this] { return !fast_path.empty(); });
}

void run_doctor(const DoctorOptions& options) {
  OutputFile output("-");
  if (!options.fast_path.empty()) {
    const auto fault =
        compare_paths(fast_path_named(options.fast_path), options.gpuid[0], options.precision);
    output.write(fmt::format("{}{}\n", kVerdictMark, fault.value_or(std::string(kPathsAgree))));
    return output.commit();
  }
  const auto print = [&](const std::string& text) {
    if (!options.json) output.write(text);
    output.flush();
  };
  Json report = {{"version", version()},
                 {"commit", commit()},
                 {"compiler", __VERSION__},
                 {"cpu", describe_cpu()},
                 {"cuda", describe_cuda()}};
  print(as_text(report));

  Json checks = Json::array();
  Index failures = 0;
  const auto record = [&](const CheckResult& f) {
    if (checks.empty() || checks.back()["device"] != f.device)
      print("\n" + log::printable(f.device) + "\n");
    print(fmt::format("  {:<22}{}\n", f.check,
                      f.fault ? "FAILED: " + log::printable(*f.fault) : "ok"));
    checks.push_back({{"device", f.device}, {"check", f.check}, {"ok", !f.fault}});
    if (f.fault) checks.back()["fault"] = *f.fault;
    failures += f.fault ? 1 : 0;
  };
  for (const Index gpuid : devices_to_check(options, report["cuda"]))
    check_device(gpuid, !options.quick, record);

  print(fmt::format("\n{} of {} checks passed\n", std::ssize(checks) - failures, checks.size()));
  report["checks"] = checks;
  report["ok"] = failures == 0;
  if (options.json) output.write(report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  output.commit();
  if (failures > 0)
    throw Error(
        "{} of the checks failed. Runs avoid a fast path that fails; after any other failure, do "
        "not "
        "train on that device. If its probe passed, please report this output.",
        failures);
}

}  // namespace onmt
