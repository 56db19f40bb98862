#pragma once

#include <fstream>
#include <string>
#include <string_view>

#include "onmt/base/index.h"

namespace onmt {

// An event file of scalars, as TensorBoard reads them. Each start of a run makes a new file.
class TensorBoardWriter {
 public:
  // TensorBoard drops earlier files' values from `first_step` on: a resumed run repeats those
  // steps.
  TensorBoardWriter(const std::string& folder, Index first_step);

  void add_scalar(std::string_view tag, Index step, double value);
  bool is_good() const { return file_.good(); }

 private:
  void write_event(Index step, int field, const std::string& content);

  std::ofstream file_;
};

}  // namespace onmt
