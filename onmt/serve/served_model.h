// A model that the server offers: its pipeline, its queue, and the limits on a request.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "onmt/serve/batcher.h"
#include "onmt/serve/server_options.h"

namespace onmt::serve {

// What all models of a server share. It outlives the models.
struct ServerContext {
  const ServerOptions& options;
  const Settings& given;
  Metrics& metrics;
  std::function<void(const std::string& reason)> on_broken;  // Called if a device stops working.
};

// Each source language, with the languages that it is translated to.
using TargetsBySource = std::map<std::string, std::set<std::string>>;

// One version of a model, loaded, with its queue and its threads.
class ServedModel {
 public:
  ServedModel(ModelConfig config, const std::string& path, const ServerContext& server);

  // Has the languages stored in the model, unless -languages names others.
  const ModelConfig& config() const { return config_; }
  const ModelConfig& given_config() const { return given_config_; }
  const std::string& file_name() const { return file_name_; }
  const DecodingOptions& decoding() const { return pipeline_->decoding(); }
  const Directions& directions() const { return pipeline_->directions(); }
  const TargetsBySource& languages() const { return languages_; }
  // For JobOptions::direction. Languages that are not given are those of config().
  std::shared_ptr<const Direction> direction(LanguagePair languages) const;

  // Queues a job for each text, with the options of the same index. Throws past a limit. The
  // request costs at least the tokens that it has already, up to the limit.
  void submit(std::span<const SourceText> texts, std::span<const JobOptions> options,
              QueuedRequest request);

 private:
  void load(const std::string& path);
  bool answers_to_label() const;
  void check_health(Index worker);
  void recover(Index worker);
  TextJob job_for(const SourceText& source, JobOptions options) const;
  SegmentCost cost_of(const Segment& segment) const;

  ModelConfig given_config_;
  ModelConfig config_;
  std::string file_name_;
  TargetsBySource languages_;
  const ServerContext& server_;
  std::shared_ptr<const Glossary> glossary_;        // For requests that bring none.
  std::optional<LanguagePair> glossary_languages_;  // Set if the model has other pairs too.
  std::optional<EnsembleFiles> files_;
  std::optional<Pipeline> pipeline_;
  std::optional<Batcher> batcher_;
};

}  // namespace onmt::serve
