#include "onmt/autograd/parameter.h"

#include <algorithm>

namespace onmt {

PackedWeight Parameter::form(Backend& backend, bool is_backward) const {
  Form& form = forms_.at(is_backward);
  PackedWeight weight{value_, is_backward, form.memory.data()};
  if (!form.is_used) {
    form = {true, Buffer(backend, backend.packed_bytes(weight))};
    weight.packed = form.memory.data();
    backend.pack(weight);
  }
  return weight;
}

void Parameter::repack(Backend& backend) const {
  for (const bool is_backward : {false, true})
    if (forms_.at(is_backward).is_used) backend.pack(form(backend, is_backward));
}

void Parameter::select_rows(Backend& backend, std::span<const std::int32_t> ids) const {
  if (kind_ != Kind::table) return;
  require(Index(ids.size_bytes()) <= selection_memory_.bytes(),
          "{} has no room for the gradient of {} rows", name_, ids.size());
  selected_.assign(ids.begin(), ids.end());
  grad_.rows = selected_on_device_.rows = std::ssize(ids);
  upload(backend, selected_on_device_, ids);
}

std::int32_t Parameter::gradient_row(std::int32_t id) const {
  if (kind_ != Kind::table) return id;
  const auto found = std::ranges::lower_bound(selected_, id);
  require(found != selected_.end() && *found == id, "row {} of {} was not selected", id, name_);
  return std::int32_t(found - selected_.begin());
}

}  // namespace onmt
