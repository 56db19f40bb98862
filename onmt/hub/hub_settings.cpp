#include "onmt/hub/hub_settings.h"

#include <cstdlib>
#include <fstream>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"

namespace onmt::hub {
namespace {

namespace fs = std::filesystem;

// A variable that is empty counts as not set.
std::string variable(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

bool switch_variable(const char* name) {
  const std::string value = to_lower(variable(name));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

double seconds_variable(const char* name) {
  const std::string text = variable(name, "10");
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (*end != '\0' || !(seconds > 0))
    throw InputError("{} is '{}'. Set it to a number of seconds.", name, text);
  return seconds;
}

fs::path hugging_face_home() {
  return path_variable("HF_HOME", user_cache_folder() / "huggingface");
}

}  // namespace

HubSettings HubSettings::from_environment() {
  std::string endpoint = variable("HF_ENDPOINT", "https://huggingface.co");
  endpoint.erase(endpoint.find_last_not_of('/') + 1);
  return {endpoint,
          path_variable("HF_HUB_CACHE",
                        path_variable("HUGGINGFACE_HUB_CACHE", hugging_face_home() / "hub")),
          switch_variable("HF_HUB_OFFLINE") || switch_variable("TRANSFORMERS_OFFLINE"),
          !switch_variable("HF_HUB_DISABLE_PROGRESS_BARS"),
          seconds_variable("HF_HUB_ETAG_TIMEOUT"),
          seconds_variable("HF_HUB_DOWNLOAD_TIMEOUT")};
}

std::string HubSettings::token() {
  if (switch_variable("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return "";
  std::string token = with_single_spaces(variable("HF_TOKEN"));
  if (token.empty())
    std::ifstream(path_variable("HF_TOKEN_PATH", hugging_face_home() / "token")) >> token;
  return token;
}

}  // namespace onmt::hub
