#include "onmt/report/formatting.h"

#include <unicode/utf8.h>

#include <array>
#include <cmath>
#include <ctime>

#include "onmt/base/log.h"

namespace onmt {

std::string as_html(std::string_view text) {
  std::string html;
  for (const char c : log::printable(text)) {
    if (std::string_view("<>&\"'").find(c) == std::string_view::npos)
      html += c;
    else
      html += fmt::format("&#{};", int(c));
  }
  return html;
}

std::string as_isolated_html(std::string_view text) { return "<bdi>" + as_html(text) + "</bdi>"; }

std::string shortened(std::string_view text) {
  constexpr std::size_t kMaxBytes = 1000;
  constexpr std::string_view kEllipsis = "…";
  if (text.size() <= kMaxBytes) return std::string(text);
  std::size_t end = kMaxBytes - kEllipsis.size();
  while (end > 0 && U8_IS_TRAIL(text[end])) --end;
  return std::string(text.substr(0, end)).append(kEllipsis);
}

std::string as_local_time(Index unix_seconds) {
  const std::time_t time = unix_seconds;
  std::tm parts{};
  if (localtime_r(&time, &parts) == nullptr) return "an unknown time";
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M %Z", &parts)};
}

std::string as_count(Index count) {
  std::string text = std::to_string(count);
  for (Index at = std::ssize(text) - 3; at > (count < 0 ? 1 : 0); at -= 3) text.insert(at, ",");
  return text;
}

std::string as_short_number(double value) {
  if (value >= 1e6 && value < 1e9) return fmt::format("{:.4g}M", value / 1e6);
  if (value >= 1e3 && value < 1e6) return fmt::format("{:.4g}k", value / 1e3);
  return fmt::format("{:.4g}", value);
}

}  // namespace onmt
