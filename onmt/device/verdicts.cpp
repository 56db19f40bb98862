#include "onmt/device/verdicts.h"

#include <filesystem>
#include <fstream>
#include <sstream>

#include "onmt/base/checksum.h"
#include "onmt/base/child_process.h"
#include "onmt/base/installation.h"
#include "onmt/base/log.h"
#include "onmt/base/version.h"
#include "onmt/device/gpu.h"

namespace onmt {
namespace {

// The default leaves time for the driver to compile PTX for a card that is newer than the build.
double check_seconds() {
  const char* text = std::getenv("ONMT_GPU_CHECK_SECONDS");
  const double seconds = text != nullptr ? std::strtod(text, nullptr) : 120;
  if (!(seconds > 0))
    throw InputError("ONMT_GPU_CHECK_SECONDS is '{}'. Set it to a number of seconds.", text);
  return seconds;
}

std::string text_of_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

std::filesystem::path verdict_folder(Index gpuid) {
  static const std::uint64_t module = Checksum::of(text_of_file(cuda_module_path()));
  const CudaModule::Inventory found = list_gpus();
  const CudaModule::Gpu& gpu = found.gpus.at(gpuid - 1);
  const std::uint64_t key =
      Checksum::of(fmt::format("{} {} {} {} {} {}", gpu.name, gpu.capability, found.driver_version,
                               text_of_file("/proc/driver/nvidia/version"), module, commit()));
  return user_cache_folder() / "onmt/gpu" / fmt::format("{:016x}", key);
}

std::filesystem::path verdict_file(const FastPath& path, Index gpuid, Precision precision) {
  return verdict_folder(gpuid) / fmt::format("{}-{}", path.name, name_of(precision));
}

// The rest of the first whole line that has the mark.
std::optional<std::string> text_after(std::string_view mark, const std::string& text) {
  const std::size_t at = text.find(mark), end = text.find('\n', at);
  if (end == std::string::npos) return std::nullopt;
  return text.substr(at + mark.size(), end - at - mark.size());
}

// An error may pass, as lack of memory does, and costs little to meet again, so it is not cached. A
// timeout may pass too, and is cached only the second time. The cache need not be writable.
std::string check_in_child(const FastPath& path, Index gpuid, Precision precision) {
  log::info("Checking {} on GPU {}, before its first use", path.name, gpuid);
  const double seconds = check_seconds();
  const ChildResult child = run_child({program_path("onmt-doctor"), "-gpuid", std::to_string(gpuid),
                                       "-fast_path", path.name, "-precision", name_of(precision)},
                                      seconds);
  std::optional<std::string> verdict = text_after(kVerdictMark, child.output);
  if (!verdict && !child.has_timed_out)
    return text_after("ERROR] ", child.output)
        .value_or("the check crashed or did not start. " + child.output.substr(0, 200));

  const std::filesystem::path file = verdict_file(path, gpuid, precision);
  const bool is_final = verdict || !text_of_file(file).empty();
  if (!verdict) verdict = fmt::format("the check did not end within {} s.", seconds);
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  std::ofstream(file) << fmt::format("{}{}\n", is_final ? kVerdictMark : "", *verdict);
  return *verdict;
}

}  // namespace

void forget_verdicts(Index gpuid) {
  std::error_code ignored;
  std::filesystem::remove_all(verdict_folder(gpuid), ignored);
}

bool has_passed(const FastPath& path, Index gpuid, Precision precision) {
  return text_after(kVerdictMark, text_of_file(verdict_file(path, gpuid, precision))) ==
         kPathsAgree;
}

std::optional<std::string> verdict_on(const FastPath& path, Index gpuid, Precision precision) {
  std::optional<std::string> verdict =
      text_after(kVerdictMark, text_of_file(verdict_file(path, gpuid, precision)));
  if (!verdict) verdict = check_in_child(path, gpuid, precision);
  return verdict == kPathsAgree ? std::nullopt : verdict;
}

}  // namespace onmt
