#pragma once

#include <string>
#include <vector>

#include "onmt/serve/http_server.h"
#include "onmt/translate/pipeline.h"

namespace onmt::serve {

// The models of `ensemble` are served side by side, each with a pipeline of its own.
struct ServerOptions : PipelineOptions {
  enum class ReplyFormat { lua, py };

  std::vector<Index> model_ids;
  std::vector<std::string> pairs;
  std::vector<std::string> glossaries;
  HttpOptions http;
  std::string api_key_file;
  std::vector<std::string> allowed_hosts;
  ReplyFormat reply_format = ReplyFormat::lua;
  bool with_attention = false;
  Index max_request_tokens = 10000;
  Index max_queued_tokens = 50000;

  void describe(OptionSet& v);
};

// The options of one served model: how requests name it, its languages and its glossary.
struct ModelConfig {
  std::string name;  // As -model gave it.
  Index id = 0;
  std::string source;  // Language codes; empty if they are not known.
  std::string target;
  std::string glossary;  // A path, or empty.
};

// Throws if a list option does not have one entry for each -model.
std::vector<ModelConfig> model_configs(const ServerOptions& options);

// From -api_key_file or else ONMT_API_KEY. Empty if there is neither.
std::string read_api_key(const ServerOptions& options);

}  // namespace onmt::serve
