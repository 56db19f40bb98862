#include "onmt/io/read_options.h"

#include "onmt/base/error.h"
#include "onmt/base/log.h"

namespace onmt {
namespace {

constexpr Index kMaxListed = 100;

}  // namespace

void ReadOptions::describe_encoding(OptionSet& v) {
  v.group("Text files");
  v("encoding", encoding,
    "The encoding of inputs that are not Unicode, such as windows-1252 or Shift_JIS.");
}

void ReadOptions::describe(OptionSet& v) {
  describe_encoding(v);
  offers_skipping = true;
  v("on_bad_line", on_bad_line, "Stop at a line that cannot be read, or list it and go on.",
    Choices<OnBadLine>{{"stop", OnBadLine::stop}, {"skip", OnBadLine::skip}});
}

void BadLines::report(Index line, std::string_view problem) {
  if (options_.on_bad_line == ReadOptions::OnBadLine::stop)
    throw InputError("{}:{}: {}{}", file_, line, problem,
                     options_.offers_skipping ? " -on_bad_line skip leaves such lines out." : "");
  ++count_;
  log::write(count_ <= kMaxListed ? log::Level::warning : log::Level::debug,
             fmt::format("Skipping {}:{}: {}", file_, line, problem));
}

BadLines::~BadLines() {
  if (count_ > 0)
    log::warning("Skipped {} bad line{} of '{}'.{}", count_, count_ > 1 ? "s" : "", file_,
                 count_ > kMaxListed ? " -log_level DEBUG lists them all." : "");
}

}  // namespace onmt
