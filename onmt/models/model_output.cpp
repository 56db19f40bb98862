#include "onmt/models/model_output.h"

#include <algorithm>

#include "onmt/base/log.h"

namespace onmt {
namespace {

// Copies in chunks, so that a large array is never in memory all at once.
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

void ModelOutput::describe(OptionSet& v, std::string_view help) {
  v("output_model", output_model, help);
  v("force", force, "Replace the output file if it exists.");
}

ModelOutput ModelOutput::or_beside(std::filesystem::path input, std::string_view suffix) const {
  if (input.parent_path().parent_path().extension() == kConversionsExtension)
    input = input.filename();
  input.replace_filename(input.stem().string().append(suffix) + input.extension().string());
  return {output_model.empty() ? input.string() : output_model, force};
}

OutputFile ModelOutput::open() const {
  std::error_code ignored;
  if (!force && std::filesystem::exists(output_model, ignored))
    throw InputError("'{}' exists. Name another -output_model, or add -force.", output_model);
  return OutputFile(output_model, OutputFile::Use::archive);
}

ArchiveWriter copy_of_model(const ModelFile& file,
                            FunctionRef<bool(const std::string& array)> is_replaced) {
  const Archive& from = file.archive();
  ArchiveWriter copy(file.is_int8() ? kInt8ModelFormat : kModelFormat);
  for (const auto& [key, value] : from.all_metadata())
    if (key == "model_type" || key == "architecture" || key == "parameters" || key == "decoding" ||
        key == "quantization" || key.starts_with(kOriginPrefix) || key.starts_with("source.") ||
        key.starts_with("target."))
      copy.set_metadata(key, value);
  for (const std::string& name : from.names())
    if (!name.starts_with("training.") && !is_replaced(name))
      copy_array<float, char, std::int8_t, std::int32_t, std::int64_t>(from, name, copy);
  return copy;
}

void copy_origin(const Archive& from, ArchiveWriter& to) {
  for (const auto& [key, value] : from.all_metadata())
    if (key.starts_with(kOriginPrefix)) to.set_metadata(key, value);
  for (const std::string& name : from.names())
    if (name.starts_with(kOriginPrefix)) copy_array<char, std::int32_t>(from, name, to);
}

void save_model(const ArchiveWriter& archive, OutputFile& file) {
  archive.write(file);
  file.commit();
  log::info("Saved '{}'.", file.path());
}

}  // namespace onmt
