// Reads the fields of JSON and form requests. A bad field throws an InputError that names it.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "onmt/documents/passage.h"
#include "onmt/serve/http.h"

namespace onmt::serve {

using Json = nlohmann::json;

Json parse_json(std::string_view text, std::string_view what = "The body");

struct Upload {
  std::string name;
  std::string bytes;
};

// The members of a JSON object, a form or a multipart form, and those of the query string. If
// `file` is given, it gets the form's part of that name, which need not be text.
Json fields_of(const HttpRequest& request, std::optional<Upload>* file = nullptr);
HttpReply json_reply(const Json& json);

// A member that is null counts as absent. Forms have only strings, so a number may be a string.
const Json* find_field(const Json& object, const char* name);
std::optional<std::string> text_field(const Json& object, const char* name);
std::optional<Index> count_field(const Json& object, const char* name);
std::optional<bool> switch_field(const Json& object, const char* name);

// Reads `glossary` and `protect`, which the OpenNMT and LibreTranslate routes share.
void read_terms_and_protection(const Json& object, PassageOptions& passage);

}  // namespace onmt::serve
