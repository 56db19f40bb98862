#pragma once

#include <string>
#include <vector>

#include "onmt/io/read_options.h"
#include "onmt/serve/http_server.h"
#include "onmt/translate/translator_pool.h"

namespace onmt::serve {

struct ServerOptions {
  enum class ReplyFormat { lua, py };

  EnsembleOptions ensemble;  // Its models are served side by side, not as one.
  std::vector<Index> model_ids;
  std::vector<std::string> languages;
  std::vector<std::string> glossaries;
  HttpOptions http;
  std::string api_key_file;
  ReplyFormat reply_format = ReplyFormat::lua;
  bool with_attention = false;
  Index max_source_length = 2048;
  Index max_request_tokens = 10000;
  Index max_queued_tokens = 50000;
  Index batch_size = 30;
  std::string phrase_table;
  ReadOptions reading;
  DecodingOptions decoding;
  DeviceOptions device;

  void describe(OptionSet& v);
};

// How requests name a model, and what else the options say of that one.
struct ModelLabel {
  std::string name;  // As -model gave it.
  Index id = 0;
  std::string source;  // Language codes; empty if they are not known.
  std::string target;
  std::string glossary;  // A path, or empty.
};

// Refuses lists that do not fit -model.
std::vector<ModelLabel> labels_of(const ServerOptions& options);

// From -api_key_file or else ONMT_API_KEY. Empty if there is neither.
std::string read_api_key(const ServerOptions& options);

}  // namespace onmt::serve
