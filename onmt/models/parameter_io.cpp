#include "onmt/models/parameter_io.h"

#include <algorithm>
#include <bit>

namespace onmt {
namespace {

bool all_finite(std::span<const float> values) {
  constexpr std::uint32_t kExponent = 0x7F800000;
  std::uint32_t carries = 0;  // Only an exponent of all ones overflows into the sign.
  for (const float value : values)
    carries |= (std::bit_cast<std::uint32_t>(value) & kExponent) + (1U << 23);
  return (carries >> 31) == 0;
}

}  // namespace

void store_parameters(ArchiveWriter& archive, const std::string& prefix,
                      const ParameterStore& store, const Buffer& flat) {
  for (const Parameter& p : store.parameters()) {
    const auto produce = [&backend = store.backend(), &p,
                          tensor = p.part_of(flat)](const ArchiveWriter::Sink& sink) {
      const Index rows_at_once = ceil_div(1 << 18, tensor.cols);
      for (Index row = 0; row < tensor.rows; row += rows_at_once) {
        const std::vector<float> values =
            download(backend, tensor.slice(row, std::min(rows_at_once, tensor.rows - row)));
        if (!all_finite(values))
          throw Error(
              "{} is no longer finite, so it was not saved; earlier files are whole. Lower "
              "-learning_rate.",
              p.name());
        sink(std::as_bytes(std::span(values)));
      }
    };
    archive.add(prefix + p.name(), kElementType<float>, {p.rows(), p.cols()}, produce);
  }
}

void check_parameters(const Archive& archive, const std::string& prefix,
                      const ParameterStore& store) {
  for (const Parameter& p : store.parameters()) {
    const std::string name = prefix + p.name();
    if (archive.shape(name) != std::vector{p.rows(), p.cols()} ||
        archive.array<float>(name).empty())
      throw archive.damaged(fmt::format("'{}' is not {} by {}", name, p.rows(), p.cols()));
  }
}

void load_parameters(const Archive& archive, const std::string& prefix, const ParameterStore& store,
                     const Buffer& flat) {
  check_parameters(archive, prefix, store);
  for (const Parameter& p : store.parameters()) {
    upload(store.backend(), p.part_of(flat), archive.array<float>(prefix + p.name()));
    archive.release(prefix + p.name());
  }
}

}  // namespace onmt
