// The environment variables that Hugging Face's own clients read.
#pragma once

#include <filesystem>
#include <string>
#include "onmt/base/installation.h"

namespace onmt::hub {

struct HubSettings {
  std::string endpoint;  // Without a closing slash.
  std::filesystem::path cache;
  bool is_offline = false;
  bool shows_progress = true;
  double metadata_timeout = 10;  // In seconds.
  double download_timeout = 10;

  static HubSettings from_environment();
  // From HF_TOKEN or the token file. Empty if there is none.
  static std::string token();
};

}  // namespace onmt::hub
