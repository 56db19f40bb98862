#pragma once

#include <fstream>
#include <string>
#include <string_view>

#include "onmt/base/index.h"

namespace onmt {

// An event file of scalars, as TensorBoard reads them. Each start of a run makes a new one.
class TensorBoardWriter {
 public:
  // TensorBoard drops what earlier files hold from `first_step` on: work that was lost and is
  // redone.
  TensorBoardWriter(const std::string& folder, Index first_step);

  void add_scalar(std::string_view tag, Index step, double value);
  bool is_good() const { return file_.good(); }

 private:
  void write_event(Index step, const std::string& fields);

  std::ofstream file_;
};

}  // namespace onmt
