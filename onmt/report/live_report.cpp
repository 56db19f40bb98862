#include "onmt/report/live_report.h"

#include <cmath>
#include <condition_variable>
#include <ctime>
#include <filesystem>
#include <utility>

#include "onmt/base/error.h"
#include "onmt/report/record_format.h"
#include "onmt/report/report_page.h"

namespace onmt {
namespace {

constexpr std::chrono::seconds kBetweenWrites(5);
constexpr int kWritesPerHeartbeat = 12;  // If nothing changes, only the time is updated.

}  // namespace

template <class Change>
void LiveReport::change(const Change& apply) {
  const std::lock_guard lock(mutex_);
  apply();
  has_changed_ = true;
}

LiveReport::LiveReport(std::string path)
    : path_(std::move(path)), listener_([this](std::string_view text) {
        change([&] { record_.add_warning({std::time(nullptr), std::string(text)}); });
      }) {}

void LiveReport::read_earlier() try {
  if (!std::filesystem::exists(path_)) return;
  RunRecord earlier = read_report(path_).front();
  change([&] {
    for (const RunWarning& warning : record_.warnings) earlier.add_warning(warning);
    earlier.omitted_warnings += record_.omitted_warnings;
    earlier_seconds_ = earlier.seconds;
    record_ = std::move(earlier);
  });
} catch (const std::exception& error) {
  log::warning("A new report starts here, without the earlier curves. {}", error.what());
}

void LiveReport::begin(RunSetup setup, Index updates, Index epoch,
                       const std::optional<BestModel>& best, bool waits_for_save) {
  change([&] {
    RunRecord& r = record_;
    // Validation scores on different data do not belong in one curve.
    if (setup.data != r.setup.data)
      std::erase_if(r.curves, [](const auto& c) { return c.first.starts_with("validation/"); });
    for (auto& [name, curve] : r.curves) curve.forget_after(updates);
    if (best && r.best && r.best->score == best->score)
      r.best->file = best->file;
    else
      r.best = best;
    r.setup = std::move(setup);
    r.status = "running";
    r.reason.clear();
    if (r.updates != updates || r.epoch == 0) r.epoch = epoch;
    r.updates = updates;
    may_write_ = !waits_for_save;
  });
  try {
    if (!thread_.joinable())
      thread_ = std::jthread([this](const std::stop_token& stop) { keep_current(stop); });
  } catch (const std::system_error& error) {
    log::warning("The report is renewed only at each save, for want of a thread: {}.",
                 error.what());
  }
}

void LiveReport::add(std::string_view kind, Index epoch, Index update,
                     const std::vector<Measurement>& measurements) {
  change([&] {
    record_.updates = update;
    record_.epoch = epoch;
    for (const auto& [name, value] : measurements) {
      if (kind == "train" && name == "perplexity")
        record_.curves["train/loss"].add(update, std::log(value));
      else if (kind != "train" || name.starts_with("loss_") || name == "learning_rate" ||
               name == "target_tokens_per_second")
        record_.curves[fmt::format("{}/{}", kind, name)].add(update, value);
    }
  });
}

void LiveReport::set_best(BestModel best) {
  change([&] { record_.best = std::move(best); });
}

void LiveReport::set_final_scores(const std::map<std::string, double>& scores) {
  change([&] {
    if (record_.best) record_.best->final_scores = scores;
  });
}

void LiveReport::write() {
  const std::lock_guard one_at_a_time(writing_);
  try {
    std::unique_lock lock(mutex_);
    may_write_ = true;
    if (!std::exchange(has_changed_, false)) return;
    record_.time = std::time(nullptr);
    record_.seconds = earlier_seconds_ + stopwatch_.seconds();
    const RunRecord run = record_;
    lock.unlock();

    // Opening a pipe would wait for its reader.
    if (std::filesystem::is_other(path_)) throw Error("'{}' is not a file. Remove it.", path_);
    OutputFile file(path_, OutputFile::Use::run_file);
    write_report({&run, 1}, file, /*is_live=*/run.status == "running");
  } catch (const std::exception& error) {
    if (!std::exchange(has_warned_, true))
      log::warning("Training goes on without a current report. {}", error.what());
  }
}

void LiveReport::keep_current(const std::stop_token& stop) {
  std::condition_variable_any stopping;
  for (Index turn = 0; !stop.stop_requested(); ++turn) {
    std::unique_lock lock(mutex_);
    if (turn % kWritesPerHeartbeat == 0) has_changed_ = true;
    if (may_write_) {
      lock.unlock();
      write();
      lock.lock();
    }
    stopping.wait_for(lock, stop, kBetweenWrites, [] { return false; });
  }
}

void LiveReport::end(const std::string& status, const std::string& reason,
                     std::optional<Index> updates) {
  thread_ = {};
  bool writes = false;
  change([&] {
    record_.status = status;
    record_.reason = reason;
    record_.updates = updates.value_or(record_.updates);
    writes = may_write_;
  });
  if (writes) write();
}

}  // namespace onmt
