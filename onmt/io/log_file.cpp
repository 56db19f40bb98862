#include "onmt/io/log_file.h"

#include <filesystem>

#include "onmt/io/output_file.h"

namespace onmt {

void start_log(const log::Options& options) {
  log::configure(options);  // A failure to open the file is reported under these options.
  if (options.log_file.empty()) return;
  AppendFile::announce(options.log_file);
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(options.log_file).parent_path(),
                                      ignored);
  const auto file = std::make_shared<AppendFile>(options.log_file, "log_file");
  log::configure(options, [file](std::string_view line) { file->write_line(line); });
}

void abandon_log_file() {
  const std::string path = log::close_file();
  std::error_code ignored;
  if (std::filesystem::is_regular_file(std::filesystem::symlink_status(path, ignored)) &&
      std::filesystem::is_empty(path, ignored))
    std::filesystem::remove(path, ignored);
}

}  // namespace onmt
