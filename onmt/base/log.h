// Log lines go to standard error and, on request, to a file. Results never do.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace onmt {
class OptionSet;
}

namespace onmt::log {

enum class Level { debug, info, warning, error, none };

struct Options {
  std::string log_file;
  Level log_level = Level::info;
  bool disable_logs = false;

  void describe(OptionSet& v);
};

using LineWriter = std::function<void(std::string_view line)>;
// `file` gets a copy of every line. start_log in onmt/io/log_file.h opens -log_file for it.
void configure(const Options& options, LineWriter file = {});
// Returns the log file's path, or nothing if no file was open.
std::string close_file();

// How the calling thread logs when it is one of several data-parallel workers.
struct WorkerLogging {
  long rank = -1;                          // Prefixes each message. -1 means no prefix.
  bool is_quiet = false;                   // Log errors only.
  bool shows_rank_only_in_errors = false;  // Prefix the rank to errors only.
};
void set_worker_logging(const WorkerLogging& logging);

// Passes every thread's warnings to `callback`, whatever -log_level says, except the warnings of
// workers that log errors only. `callback` must not log.
class WarningListener {
 public:
  explicit WarningListener(std::function<void(std::string_view)> callback);
  WarningListener(const WarningListener&) = delete;
  WarningListener& operator=(const WarningListener&) = delete;
  ~WarningListener();

 private:
  std::function<void(std::string_view)> callback_;
};

enum class Audience { everyone, file_only };
void write(Level level, std::string_view message, Audience audience = Audience::everyone);

// Whether standard error is a terminal on which a status line can replace progress messages.
bool has_status_line();
// Draws a line below the log, replacing the last one. Empty text removes it.
void show_status(std::string_view text);

// Writes control characters and invalid UTF-8 as \xNN, so that users' text cannot forge a log line
// or drive a terminal.
std::string printable(std::string_view text);

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace onmt::log
