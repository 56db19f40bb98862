#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "onmt/serve/served_model.h"

namespace onmt::serve {

// The models in service. A thread reloads a model when its file changes. New requests go to the new
// version once it has loaded, and the old version finishes the requests that it has.
class ModelSet {
 public:
  using Models = std::vector<std::shared_ptr<ServedModel>>;

  ModelSet(const std::vector<ModelConfig>& configs, const ServerContext& server);
  ~ModelSet();

  // In the order of -model. Hold them only until the request is submitted.
  Models current() const;
  // Asks the watching thread to reload every model, and does not wait.
  void reload_all();

 private:
  struct WatchedFile {
    std::string path;
    std::string tried;  // The file's stamp at the last attempt to load it.
    std::string seen;   // The file's stamp at the last poll.
  };

  void watch();
  void reload(std::size_t number);

  const ServerContext& server_;
  std::vector<WatchedFile> files_;

  mutable std::mutex mutex_;
  std::condition_variable wake_up_;
  Models models_;
  bool wants_reload_ = false;
  bool is_closing_ = false;
  std::thread watcher_;
};

}  // namespace onmt::serve
