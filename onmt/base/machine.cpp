#include "onmt/base/machine.h"

#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace onmt {
namespace {

namespace fs = std::filesystem;

// The number at `position` in a file. Nothing if the file is absent, or says "max".
std::optional<Index> number_in(const fs::path& path, int position = 0) {
  std::ifstream file(path);
  Index value = 0;
  for (int i = 0; i <= position; ++i) file >> value;
  return file ? std::optional(value) : std::nullopt;
}

// Reads one value from a file of "name value" lines.
std::optional<Index> field_in(const fs::path& path, std::string_view name) {
  std::ifstream file(path);
  Index value = 0;
  for (std::string word; file >> word; file.ignore(std::numeric_limits<int>::max(), '\n'))
    if (word == name && file >> value) return value;
  return std::nullopt;
}

// The folders of this process's cgroups and their ancestors. `controller` matters in cgroup v1.
std::vector<fs::path> cgroups(const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream membership("/proc/self/cgroup");
  for (std::string line; std::getline(membership, line);) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(":/", first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() &&
        ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
      continue;
    for (fs::path group = line.substr(second + 2);; group = group.parent_path()) {
      folders.push_back(fs::path("/sys/fs/cgroup") / controllers / group);
      if (!group.has_relative_path()) break;
    }
  }
  return folders;
}

}  // namespace

Index usable_cores() {
  cpu_set_t allowed;
  Index cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                    ? CPU_COUNT(&allowed)
                    : Index(std::thread::hardware_concurrency());
  const auto cap = [&](std::optional<Index> quota, std::optional<Index> period) {
    if (quota > 0 && period > 0) cores = std::min(cores, ceil_div(*quota, *period));
  };
  for (const fs::path& group : cgroups("cpu")) {
    cap(number_in(group / "cpu.max"), number_in(group / "cpu.max", 1));
    cap(number_in(group / "cpu.cfs_quota_us"), number_in(group / "cpu.cfs_period_us"));
  }
  return std::max<Index>(cores, 1);
}

// Only anonymous memory counts as used, since the kernel can reclaim a cgroup's cached files.
Index available_memory() {
  Index bytes = field_in("/proc/meminfo", "MemAvailable:").value_or(Index{1} << 40) * 1024;
  const auto cap = [&](std::optional<Index> limit, std::optional<Index> used) {
    if (limit) bytes = std::min(bytes, *limit - used.value_or(0));
  };
  for (const fs::path& group : cgroups("memory")) {
    cap(number_in(group / "memory.max"), field_in(group / "memory.stat", "anon"));
    cap(number_in(group / "memory.limit_in_bytes"), field_in(group / "memory.stat", "total_rss"));
  }
  return std::max<Index>(bytes, 0);
}

Index resident_memory() { return field_in("/proc/self/status", "VmRSS:").value_or(0) * 1024; }
Index peak_resident_memory() { return field_in("/proc/self/status", "VmHWM:").value_or(0) * 1024; }

}  // namespace onmt
