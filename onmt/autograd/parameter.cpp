#include "onmt/autograd/parameter.h"

namespace onmt {

PackedWeight Parameter::pack_once(Backend& backend, Packing packing) const {
  if (is_int8())
    return {.source = {nullptr, rows(), cols()}, .packed = value_.data, .is_int8 = true};
  PackedCopy& copy = packed_.at(packing);
  PackedWeight weight{.source = value_,
                      .is_backward = packing != kForward,
                      .multiplies_gradients = packing == kBackward};
  if (!copy.is_used) copy = {true, false, Buffer(backend, backend.packed_bytes(weight))};
  weight.packed = copy.memory.data();
  if (copy.is_current) return weight;  // Nothing is written, so threads may share a loaded model.
  backend.pack(weight);
  copy.is_current = true;
  return weight;
}

// Only validation multiplies by a whole table, so a table is repacked on its next use.
void Parameter::repack(Backend& backend) const {
  for (const Packing packing : {kForward, kBackward, kUntransposed}) {
    packed_.at(packing).is_current = false;
    if (packed_.at(packing).is_used && kind_ != Kind::table) pack_once(backend, packing);
  }
}

void Parameter::make_room(Backend& backend, Index rows) const {
  rows = std::clamp<Index>(is_frozen() ? 0 : rows, 1, value_.rows);
  gradient_memory_ = Buffer::of_zeros(backend, rows * cols());
  selection_memory_ = Buffer(backend, rows * Index(sizeof(std::int32_t)));
  grad_ = {gradient_memory_.data<float>(), 0, cols()};
  selected_on_device_ = {selection_memory_.data<std::int32_t>(), 0, 1};
}

void Parameter::select_rows(Backend& backend, std::span<const std::int32_t> ids) const {
  if (kind_ != Kind::table || is_frozen()) return;
  if (std::ssize(ids) > room_for_rows()) make_room(backend, std::ssize(ids) * 3 / 2);
  selected_.assign(ids.begin(), ids.end());
  grad_.rows = selected_on_device_.rows = std::ssize(ids);
  upload(backend, selected_on_device_, ids);
}

std::int32_t Parameter::gradient_row(std::int32_t id) const {
  if (is_frozen()) return id >= first_new_row() ? std::int32_t(id - first_new_row()) : kNoRow;
  if (kind_ != Kind::table) return id;
  const auto found = std::ranges::lower_bound(selected_, id);
  require(found != selected_.end() && *found == id, "row {} of {} was not selected", id, name_);
  return std::int32_t(found - selected_.begin());
}

}  // namespace onmt
