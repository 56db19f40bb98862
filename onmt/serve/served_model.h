#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "onmt/serve/batcher.h"
#include "onmt/serve/server_options.h"

namespace onmt::serve {

// What all models of a server share. It outlives them.
struct Surroundings {
  const ServerOptions& options;
  const Settings& given;
  Metrics& metrics;
  std::function<void(const std::string& reason)> on_broken;  // A device no longer works.
};

// One version of a model, loaded, with its queue and its threads.
class ServedModel {
 public:
  ServedModel(ModelLabel label, const std::string& path, const Surroundings& surroundings);

  // With the model's own languages, unless -languages names others.
  const ModelLabel& label() const { return label_; }
  const ModelLabel& given_label() const { return given_label_; }
  const std::string& file_name() const { return file_name_; }
  const DecodingOptions& decoding() const { return pipeline_->decoding(); }

  // Queues one job for each text, with the options of the same index. Throws if they exceed a
  // limit.
  void submit(std::span<const std::string> texts, std::span<const JobOptions> options,
              QueuedRequest request);

 private:
  void load(const std::string& path);
  void try_a_word(Index worker);
  void recover(Index worker);
  TextJob job_for(const std::string& text, JobOptions options) const;
  Index tokens_in(const Segment& segment) const;

  ModelLabel given_label_;
  ModelLabel label_;
  std::string file_name_;
  const Surroundings& surroundings_;
  std::shared_ptr<const Glossary> glossary_;  // For requests that bring none.
  std::optional<EnsembleFiles> files_;
  std::optional<Pipeline> pipeline_;
  std::optional<Batcher> batcher_;
};

}  // namespace onmt::serve
