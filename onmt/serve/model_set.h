#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "onmt/serve/served_model.h"

namespace onmt::serve {

// The models in service. A thread replaces one when its file changes: new requests go to the new
// version once that has loaded, and the old one finishes those that it has.
class ModelSet {
 public:
  using Models = std::vector<std::shared_ptr<ServedModel>>;

  ModelSet(const std::vector<ModelLabel>& labels, const Surroundings& surroundings);
  ~ModelSet();

  // In the order of -model. Hold them only until the request is submitted.
  Models current() const;
  // Returns at once.
  void reload_all();

 private:
  struct WatchedFile {
    std::string path;
    std::string tried;  // Its stamp at the last load, good or bad.
    std::string seen;   // And at the last look.
  };

  void watch();
  void reload(std::size_t number);

  const Surroundings& surroundings_;
  std::vector<WatchedFile> files_;

  mutable std::mutex mutex_;
  std::condition_variable has_news_;
  Models models_;
  bool wants_reload_ = false;
  bool is_closing_ = false;
  std::thread watcher_;
};

}  // namespace onmt::serve
