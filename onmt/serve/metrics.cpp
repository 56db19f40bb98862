#include "onmt/serve/metrics.h"

#include <fmt/core.h>

#include <algorithm>

namespace onmt::serve {

void Metrics::count_reply(int status) {
  const std::lock_guard lock(mutex_);
  ++replies_[status];
}

void Metrics::count_translation(double seconds) {
  const std::lock_guard lock(mutex_);
  ++durations_[std::ranges::lower_bound(kBounds, seconds) - kBounds.begin()];
  seconds_ += seconds;
}

std::string Metrics::as_prometheus_text() const {
  std::string text;
  const auto declare = [&](std::string_view name, std::string_view type, std::string_view help) {
    text += fmt::format("# HELP onmt_{0} {1}\n# TYPE onmt_{0} {2}\n", name, help, type);
  };
  const auto add = [&](std::string_view name, Index value, std::string_view help) {
    declare(name, name.ends_with("_total") ? "counter" : "gauge", help);
    text += fmt::format("onmt_{} {}\n", name, value);
  };
  add("connections", connections, "Open connections.");
  add("queued_tokens", queued_tokens, "Tokens of the requests that are accepted and unanswered.");
  add("sentences_total", sentences, "Sentences translated.");
  add("target_tokens_total", target_tokens, "Tokens of their best translations.");
  add("cancelled_requests_total", cancelled_requests, "Translations whose client left.");
  add("search_failures_total", search_failures, "Batches that failed.");
  add("reloads_total", reloads, "Models replaced.");
  add("failed_reloads_total", failed_reloads, "Models that could not be replaced.");

  const std::lock_guard lock(mutex_);
  declare("replies_total", "counter", "Replies by HTTP status.");
  for (const auto& [status, count] : replies_)
    text += fmt::format("onmt_replies_total{{status=\"{}\"}} {}\n", status, count);
  declare("translation_seconds", "histogram", "From joining the queue to the reply.");
  Index count = 0;
  for (std::size_t i = 0; i < durations_.size(); ++i) {
    count += durations_[i];
    text += fmt::format("onmt_translation_seconds_bucket{{le=\"{}\"}} {}\n",
                        i < kBounds.size() ? fmt::format("{}", kBounds[i]) : "+Inf", count);
  }
  return text + fmt::format("onmt_translation_seconds_sum {}\nonmt_translation_seconds_count {}\n",
                            seconds_, count);
}

}  // namespace onmt::serve
