#include "onmt/serve/model_set.h"

#include <malloc.h>
#include <sys/stat.h>

#include <chrono>
#include <filesystem>

#include "onmt/base/log.h"

namespace onmt::serve {
namespace {

// A text that changes whenever the file does. Empty if the file is missing.
std::string stamp_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {} {} {}.{}", status.st_dev, status.st_ino, status.st_size,
                     status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::string file_named_by(const std::string& name) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(name, ignored) ? name : ModelFile(name).archive().path();
}

}  // namespace

ModelSet::ModelSet(const std::vector<ModelConfig>& configs, const ServerContext& server)
    : server_(server) {
  for (const ModelConfig& config : configs) {
    const std::string path = file_named_by(config.name);
    files_.push_back({.path = path, .tried = stamp_of(path)});
    models_.push_back(std::make_shared<ServedModel>(config, path, server));
  }
  watcher_ = std::thread(&ModelSet::watch, this);
}

ModelSet::~ModelSet() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  wake_up_.notify_one();
  watcher_.join();
}

ModelSet::Models ModelSet::current() const {
  const std::lock_guard lock(mutex_);
  return models_;
}

void ModelSet::reload_all() {
  const std::lock_guard lock(mutex_);
  wants_reload_ = true;
  wake_up_.notify_one();
}

void ModelSet::watch() {
  while (true) {
    std::unique_lock lock(mutex_);
    wake_up_.wait_for(lock, std::chrono::milliseconds(500),
                      [this] { return is_closing_ || wants_reload_; });
    if (is_closing_) return;
    const bool is_forced = std::exchange(wants_reload_, false);
    lock.unlock();
    for (std::size_t number = 0; number < files_.size(); ++number) {
      WatchedFile& file = files_[number];
      const std::string stamp = stamp_of(file.path);
      const bool is_stable = std::exchange(file.seen, stamp) == stamp && !stamp.empty();
      if (!is_forced && (!is_stable || stamp == file.tried)) continue;
      file.tried = stamp;
      reload(number);
      malloc_trim(0);  // Returns the old version's memory to the system.
    }
  }
}

void ModelSet::reload(std::size_t number) {
  std::shared_ptr<ServedModel> model;
  try {
    model = std::make_shared<ServedModel>(models_[number]->given_config(), files_[number].path,
                                          server_);
  } catch (const std::exception& error) {
    log::warning("{} The earlier version stays in service.", error.what());
    ++server_.metrics.failed_reloads;
    return;
  }
  {
    const std::lock_guard lock(mutex_);
    models_[number].swap(model);
  }
  ++server_.metrics.reloads;
  // The destructor waits for the old queue to empty, so it must not run on the HTTP thread.
  while (model.use_count() > 1) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace onmt::serve
