#include "onmt/serve/server.h"

#include "apps/opennmt_flags.h"
#include "apps/program.h"

namespace {

void translate_server_flags(onmt::FlagTranslator& f) {
  f.refuse({{"model_config"}}, "Give -model and -model_ids; a -config file can hold them.");
  f.refuse({{"url_root", "/translator"}}, "A reverse proxy can move the routes.");
  f.refuse({{"unload_time"}}, "Models stay loaded.");
  f.refuse({{"mode"}, {"bpe_model"}, {"joiner_annotate", "false"}, {"case_feature", "false"}},
           "The model keeps its tokenizers, which onmt-preprocess sets.");
  onmt::translate_translate_flags(f);
}

}  // namespace

int main(int argc, char** argv) {
  return onmt::run_program<onmt::serve::ServerOptions>(
      {.name = "onmt-server",
       .summary = "Translates over HTTP: a page, and OpenNMT's and LibreTranslate's routes.",
       .example = "onmt-server -model model -languages de:en -port 7784",
       .main_options =
           "languages host port api_key_file allowed_hosts glossary quantize gpuid threads",
       .translate_flags = translate_server_flags},
      argc, argv, onmt::serve::run_server);
}
