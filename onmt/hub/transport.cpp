#include "onmt/hub/transport.h"

#include <dlfcn.h>

#include "onmt/base/error.h"
#include "onmt/base/installation.h"

namespace onmt::hub {

const Transport& transport() {
  static const Transport& loaded = []() -> const Transport& {
    void* library = dlopen(module_path("libonmt_curl.so").c_str(), RTLD_NOW);
    if (library == nullptr)
      throw Error("Downloading needs libcurl, which cannot be loaded: {}. Install libcurl4.",
                  dlerror());
    const auto get = reinterpret_cast<const Transport* (*)(int)>(dlsym(library, "onmt_transport"));
    const Transport* found = get != nullptr ? get(Transport::kInterfaceVersion) : nullptr;
    if (found == nullptr)
      throw Error("libonmt_curl.so is not this build's. Build or install all of onmt again.");
    return *found;
  }();
  return loaded;
}

}  // namespace onmt::hub
