#include "onmt/train/progress.h"

#include <cmath>

#include "onmt/base/log.h"
#include "onmt/report/formatting.h"

namespace onmt {

void Progress::Totals::add(const UpdateResult& result, double update_seconds) {
  if (!result.was_applied) return;
  seconds += update_seconds;
  source_tokens += double(result.source_tokens);
  target_tokens += double(result.target_tokens);
  negative_log_likelihood += result.negative_log_likelihood;
  for (const auto& [name, loss] : result.other_losses) other_losses[name] += loss;
}

void Progress::Totals::decay(double factor) {
  for (double* total : {&seconds, &source_tokens, &target_tokens, &negative_log_likelihood})
    *total *= factor;
}

double Progress::Totals::perplexity() const {
  const double value = std::exp(negative_log_likelihood / target_tokens);
  return value < 1e15 ? value : INFINITY;  // Avoids printing hundreds of digits.
}

Progress::~Progress() { log::show_status(""); }

bool Progress::is_line_due(const Position& p) const {
  return p.iteration % report_every_ == 0 || p.iteration == p.iterations ||
         p.update == p.last_update;
}

void Progress::add(const UpdateResult& result, double seconds, const Position& position) {
  ++updates_;
  since_line_.add(result, seconds);
  recent_.decay(0.95);
  recent_.add(result, seconds);
  if (is_line_due(position)) write_line(position);
  if (updates_ == 1 || since_drawing_.seconds() > 0.1) draw_bar(position);
}

void Progress::write_line(const Position& p) {
  const Totals t = std::exchange(since_line_, {});
  if (t.seconds == 0) return;
  std::vector<Measurement> measurements = {
      {"perplexity", t.perplexity()},
      {"learning_rate", p.rate},
      {"target_tokens", t.target_tokens},
      {"source_tokens_per_second", t.source_tokens / t.seconds},
      {"target_tokens_per_second", t.target_tokens / t.seconds}};
  std::string other_losses;
  for (const auto& [name, total] : t.other_losses) {
    measurements.push_back({"loss_" + name, total / t.target_tokens});
    other_losses += fmt::format(" ; Loss {} {:.3f}", name, total / t.target_tokens);
  }
  metrics_.add("train", p.epoch, p.update, measurements);
  log::write(
      log::Level::info,
      fmt::format("Epoch {} ; Iteration {}/{} ; Optim {} LR {:.6f} ; Source tokens/s {:.0f} ; "
                  "Target tokens/s {:.0f} ; Perplexity {:.2f}{}",
                  p.epoch, p.iteration, p.iterations, optimizer_, p.rate,
                  t.source_tokens / t.seconds, t.target_tokens / t.seconds, t.perplexity(),
                  other_losses),
      log::has_status_line() ? log::Audience::file_only : log::Audience::everyone);
}

// The bar spans the whole run, or the epoch if the run has no end.
void Progress::draw_bar(const Position& p) {
  constexpr Index kWidth = 20;
  since_drawing_ = {};
  if (recent_.seconds == 0) return;
  const Index done = p.last_update > 0 ? p.update : p.iteration;
  const Index total = p.last_update > 0 ? p.last_update : p.iterations;
  const double seconds_left = since_start_.seconds() / double(updates_) * double(total - done);
  log::show_status(fmt::format(
      "Epoch {} [{:<{}}] {:3}%  {:.0f} tokens/s  perplexity {:.2f}  {} left", p.epoch,
      std::string(kWidth * done / total, '='), kWidth, 100 * done / total,
      recent_.target_tokens / recent_.seconds, recent_.perplexity(), as_duration(seconds_left)));
}

}  // namespace onmt
