#include "onmt/models/model_copy.h"

#include <algorithm>

namespace onmt {
namespace {

// In pieces, so that a large array is never resident whole.
template <class T>
bool copy_if_it_holds(const Archive& from, const std::string& name, ArchiveWriter& to) {
  if (!from.holds<T>(name)) return false;
  to.add(name, kElementType<T>, from.shape(name),
         [&from, name, all = std::as_bytes(from.array<T>(name))](const ArchiveWriter::Sink& sink) {
           constexpr std::size_t kPiece = 4 << 20;
           for (std::size_t first = 0; first < all.size(); first += kPiece) {
             sink(all.subspan(first, std::min(kPiece, all.size() - first)));
             from.release(name);
           }
         });
  return true;
}

template <class... Types>
void copy_array(const Archive& from, const std::string& name, ArchiveWriter& to) {
  if (!(copy_if_it_holds<Types>(from, name, to) || ...))
    throw from.damaged(fmt::format("'{}' has an unknown type", name));
}

}  // namespace

ArchiveWriter copy_of_model(const ModelFile& file,
                            FunctionRef<bool(const std::string& array)> is_replaced) {
  const Archive& from = file.archive();
  ArchiveWriter copy(file.is_int8() ? kInt8ModelFormat : kModelFormat);
  for (const auto& [key, value] : from.all_metadata())
    if (key == "model_type" || key == "architecture" || key == "parameters" || key == "decoding" ||
        key == "quantization" || key.starts_with("source.") || key.starts_with("target."))
      copy.set_metadata(key, value);
  for (const std::string& name : from.names())
    if (!name.starts_with("training.") && !is_replaced(name))
      copy_array<float, char, std::int8_t, std::int32_t, std::int64_t>(from, name, copy);
  return copy;
}

}  // namespace onmt
