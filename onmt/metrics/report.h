// What onmt-score prints.
#pragma once

#include <optional>
#include <string>

#include "onmt/metrics/bootstrap.h"

namespace onmt::metrics {

struct SystemScore {
  double score = 0;
  std::string details;
};

struct Report {
  // The system that -compare names.
  struct Baseline {
    std::string path;
    SystemScore system;
    Comparison comparison;  // `second` is the rival's interval.
  };

  std::string metric;
  std::string signature;
  SystemScore system;
  std::optional<Baseline> baseline;
};

std::string to_text(const Report& report);
std::string to_json(const Report& report);

}  // namespace onmt::metrics
