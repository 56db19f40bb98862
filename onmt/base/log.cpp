#include "onmt/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/ioctl.h>
#include <unicode/uchar.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <vector>

#include "onmt/base/options.h"
#include "onmt/base/unicode.h"

namespace onmt::log {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";

spdlog::logger make_logger(spdlog::sink_ptr sink, bool is_json = false) {
  spdlog::logger logger("onmt", std::move(sink));
  logger.set_pattern(is_json ? R"({"time": "%Y-%m-%dT%H:%M:%S%z", %v})" : "[%m/%d/%C %H:%M:%S %v");
  logger.flush_on(spdlog::level::info);
  return logger;
}

class FileSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit FileSink(LineWriter write_line) : write_line_(std::move(write_line)) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    write_line_({line.data(), line.size() - 1});
  }
  void flush_() override {}

  LineWriter write_line_;
};

bool is_json_log(const std::string& path) {
  return path.ends_with(".json") || path.ends_with(".json.gz") || path.ends_with(".json.zst");
}

struct State {
  std::mutex mutex;
  Options options;
  spdlog::logger console = make_logger(std::make_shared<spdlog::sinks::stderr_sink_st>());
  std::optional<spdlog::logger> file;
  std::string status;
  std::vector<const std::function<void(std::string_view)>*> listeners;
};

State& state() {
  static State instance;
  return instance;
}

thread_local WorkerLogging thread_logging;

void draw(std::string_view status) {
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1)
    status = status.substr(0, window.ws_col - 1);  // A wrapped line could not be erased.
  const std::string line = fmt::format("{}{}", kEraseLine, status);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

// printable() has escaped all control characters in `text`, which leaves quotes and backslashes.
std::string json_fields(std::string_view level, std::string_view text) {
  const std::string escaped = replaced(replaced(text, "\\", "\\\\"), "\"", "\\\"");
  return fmt::format(R"("level": "{}", "message": "{}")", level, escaped);
}

}  // namespace

void Options::describe(OptionSet& v) {
  v.group("Logging");
  v("log_file", log_file,
    "Also append the log to this file; as lines of JSON if its name ends in .json.");
  v("log_level", log_level, "Least important messages shown.",
    Choices<Level>{{"DEBUG", Level::debug},
                   {"INFO", Level::info},
                   {"WARNING", Level::warning},
                   {"ERROR", Level::error},
                   {"NONE", Level::none}});
  v("disable_logs", disable_logs, "Show nothing but errors on standard error.");
}

void configure(const Options& options, LineWriter file) {
  const std::lock_guard lock(state().mutex);
  state().options = options;
  state().file.reset();
  if (file)
    state().file =
        make_logger(std::make_shared<FileSink>(std::move(file)), is_json_log(options.log_file));
}

std::string close_file() {
  const std::lock_guard lock(state().mutex);
  const bool was_open = state().file.has_value();
  state().file.reset();
  return was_open ? state().options.log_file : "";
}

void set_worker_logging(const WorkerLogging& logging) { thread_logging = logging; }

WarningListener::WarningListener(std::function<void(std::string_view)> callback)
    : callback_(std::move(callback)) {
  const std::lock_guard lock(state().mutex);
  state().listeners.push_back(&callback_);
}

WarningListener::~WarningListener() {
  const std::lock_guard lock(state().mutex);
  std::erase(state().listeners, &callback_);
}

void write(Level level, std::string_view message, Audience audience) {
  static constexpr std::array kNames = {"DEBUG", "INFO", "WARNING", "ERROR"};
  State& log = state();
  const std::lock_guard lock(log.mutex);
  if (level == Level::warning && !thread_logging.is_quiet)
    for (const auto* callback : log.listeners) (*callback)(message);
  // The reason for a failure is shown whatever the options say.
  const bool is_error = level == Level::error;
  if ((level < log.options.log_level || thread_logging.is_quiet) && !is_error) return;

  const bool shows_rank =
      thread_logging.rank >= 0 && (is_error || !thread_logging.shows_rank_only_in_errors);
  const std::string text =
      (shows_rank ? fmt::format("Rank {}: ", thread_logging.rank) : "") + printable(message);
  const std::string line = fmt::format("{}] {}", kNames.at(int(level)), text);
  if (log.file)
    log.file->log(spdlog::level::info, is_json_log(log.options.log_file)
                                           ? json_fields(kNames.at(int(level)), text)
                                           : line);
  if (audience == Audience::file_only || (log.options.disable_logs && !is_error)) return;
  if (!log.status.empty()) draw("");
  log.console.log(spdlog::level::info, line);
  if (!log.status.empty()) draw(log.status);
}

bool has_status_line() {
  const char* terminal = std::getenv("TERM");
  const Options& options = state().options;
  return isatty(STDERR_FILENO) == 1 && (terminal == nullptr || terminal != std::string("dumb")) &&
         !thread_logging.is_quiet && !options.disable_logs && options.log_level <= Level::info;
}

void show_status(std::string_view text) {
  const std::lock_guard lock(state().mutex);
  if (!has_status_line() || (text.empty() && state().status.empty())) return;
  state().status = printable(text);
  draw(state().status);
}

std::string printable(std::string_view text) {
  std::string result;
  for_each_character(text, [&](std::string_view character) {
    if (valid_utf8_length(character) > 0 && u_isISOControl(UChar32(code_points(character)[0])) == 0)
      result += character;
    else
      for (const std::uint8_t byte : character) result += fmt::format("\\x{:02x}", byte);
  });
  return result;
}

}  // namespace onmt::log
