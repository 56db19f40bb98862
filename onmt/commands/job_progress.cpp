#include "onmt/commands/job_progress.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "onmt/base/in_words.h"
#include "onmt/base/log.h"
#include "onmt/io/decoders.h"

namespace onmt {

JobProgress::~JobProgress() {
  if (shown_at_ > 0) log::show_status("");
}

void JobProgress::add(Index texts) {
  constexpr double kStatusSeconds = 1, kLogSeconds = 30;
  done_ += texts;
  const double now = stopwatch_.seconds();
  if (now - shown_at_ < (log::has_status_line() ? kStatusSeconds : kLogSeconds)) return;
  shown_at_ = now;
  if (count_all_) all_ = std::exchange(count_all_, nullptr)();
  const std::string text =
      all_ < done_
          ? fmt::format("{} texts are done, {:.1f} a second", done_, double(done_) / now)
          : fmt::format("{} of {} texts are done ({}%); {} left", done_, all_, 100 * done_ / all_,
                        as_duration(now / double(done_) * double(all_ - done_)));
  if (log::has_status_line())
    log::show_status(text);
  else
    log::info("{}", text);
}

Index count_lines(const std::string& path) {
  std::error_code ignored;
  if (path == "-" || !std::filesystem::is_regular_file(path, ignored)) return 0;
  const std::unique_ptr<ByteSource> bytes = unpacked(open_bytes(path), path);
  Index lines = 0;
  for (std::string piece; !(piece = pull_start(*bytes, 1)).empty();)
    lines += std::ranges::count(piece, '\n');
  return lines;
}

}  // namespace onmt
