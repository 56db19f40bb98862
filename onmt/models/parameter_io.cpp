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
    if (!p.part_of(flat) || (prefix.empty() && p.kind() == Parameter::Kind::new_rows)) continue;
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

void refuse_int8(const Archive& archive) {
  if (archive.has_metadata("quantization"))
    throw InputError(
        "'{}' is quantised, and this needs fp32 weights. Name the model that it was made from.",
        archive.path());
}

void check_parameter(const Archive& archive, const std::string& name, Floats wanted) {
  if (archive.holds<std::int8_t>(name)) refuse_int8(archive);
  if (archive.shape(name) != std::vector{wanted.rows, wanted.cols} ||
      archive.array<float>(name).empty())
    throw archive.damaged(fmt::format("'{}' is not {} by {}", name, wanted.rows, wanted.cols));
}

void load_parameter(const Archive& archive, const std::string& name, Backend& backend, Floats to) {
  check_parameter(archive, name, to);
  // Loads in chunks, so that the file's pages and their copy are never both in memory whole.
  const std::span<const float> values = archive.array<float>(name);
  const Index rows_at_once = ceil_div(1 << 22, to.cols);
  for (Index row = 0; row < to.rows; row += rows_at_once) {
    const Floats part = to.slice(row, std::min(rows_at_once, to.rows - row));
    upload(backend, part, values.subspan(row * to.cols, part.size()));
    archive.release(name);
  }
}

void load_parameters(const Archive& archive, const std::string& prefix, const ParameterStore& store,
                     const Buffer& flat) {
  for (const Parameter& p : store.parameters())
    if (p.kind() != Parameter::Kind::new_rows)
      load_parameter(archive, prefix + p.name(), store.backend(), p.part_of(flat));
  store.read_new_rows(flat);
}

}  // namespace onmt
