#include "onmt/import/torch_file.h"

#include <minizip/unzip.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace onmt {
namespace {

// A pickle of the number 0x1950A86A20F9469CFC6C, after its protocol.
constexpr std::string_view kLegacyMagic = "\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19";

struct StorageType {
  std::string_view torch_name;
  std::string_view name;
  Index size;
};

constexpr auto kStorageTypes = std::to_array<StorageType>({{"FloatStorage", "F32", 4},
                                                           {"HalfStorage", "F16", 2},
                                                           {"BFloat16Storage", "BF16", 2},
                                                           {"DoubleStorage", "F64", 8},
                                                           {"LongStorage", "I64", 8},
                                                           {"IntStorage", "I32", 4},
                                                           {"ShortStorage", "I16", 2},
                                                           {"CharStorage", "I8", 1},
                                                           {"ByteStorage", "U8", 1},
                                                           {"BoolStorage", "BOOL", 1}});

// A reference is ("storage", type, key, device, elements).
const StorageType& storage_type(const PickleValue& reference, const std::string& path) {
  const auto type =
      std::ranges::find(kStorageTypes, reference.at(1).text, &StorageType::torch_name);
  if (type == kStorageTypes.end())
    throw unrepresentable(path, fmt::format("a tensor in a {}", reference.at(1).to_string()));
  return *type;
}

std::vector<Index> counts_in(const PickleValue& tuple) {
  constexpr std::size_t kMaxDimensions = 8;
  std::vector<Index> counts(std::min(tuple.items.size(), kMaxDimensions));
  for (std::size_t d = 0; d < counts.size(); ++d)
    counts[d] = tuple.items.size() > kMaxDimensions ? -1 : tuple.items[d]->count();
  return counts;
}

// A zip archive's members, by their names below the top folder. PyTorch compresses no member, so
// the data can stay in the mapped file.
std::map<std::string, std::string_view> zip_members(const std::string& path, const MappedFile& file,
                                                    std::string_view bytes) {
  const std::unique_ptr<void, int (*)(unzFile)> zip(unzOpen64(path.c_str()), unzClose);
  if (zip == nullptr) throw damaged_checkpoint(path, "it is cut short, or its end is overwritten");
  std::map<std::string, std::string_view> members;
  std::size_t unclaimed = bytes.size();
  for (int status = unzGoToFirstFile(zip.get()); status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(zip.get())) {
    std::array<char, 1024> name{};
    unz_file_info64 info{};
    if (status != UNZ_OK ||
        unzGetCurrentFileInfo64(zip.get(), &info, name.data(), name.size() - 1, nullptr, 0, nullptr,
                                0) != UNZ_OK ||
        unzOpenCurrentFile(zip.get()) != UNZ_OK)
      throw damaged_checkpoint(path, "its list of contents cannot be read");
    if (info.compression_method != 0)
      throw InputError("'{}' is a compressed archive. Unpack it, and name the model in it.", path);
    const std::size_t start = unzGetCurrentFileZStreamPos64(zip.get());
    unzCloseCurrentFile(zip.get());

    const std::string_view data =
        bytes.substr(std::min(start, bytes.size()), info.uncompressed_size);
    // PyTorch can be told to leave the checksums zero.
    if (data.size() != info.uncompressed_size || data.size() > unclaimed ||
        (info.crc != 0 &&
         info.crc != crc32_z(0, reinterpret_cast<const Bytef*>(data.data()), data.size())))
      throw damaged_checkpoint(path, fmt::format("'{}' does not match its checksum", name.data()));
    file.release(std::as_bytes(std::span(data)));
    unclaimed -= data.size();
    const std::string_view whole = name.data();
    members.emplace(whole.substr(whole.find('/') + 1), data);
  }
  return members;
}

}  // namespace

TorchFile::TorchFile(const std::string& path)
    : path_(path), file_(std::make_shared<const MappedFile>(path)), pickles_(path) {
  const std::string_view bytes(reinterpret_cast<const char*>(file_->bytes().data()),
                               file_->bytes().size());
  if (bytes.starts_with("PK"))
    read_zip(bytes);
  else if (bytes.substr(0, 32).find(kLegacyMagic) != std::string_view::npos)
    read_legacy(bytes);
  else
    throw InputError(
        "'{}' is not a file of PyTorch's. Name an OpenNMT-py checkpoint (.pt), or a transformers "
        "folder.",
        path);
}

void TorchFile::read_zip(std::string_view bytes) {
  auto members = zip_members(path_, *file_, bytes);
  if (!members.contains("data.pkl"))
    throw InputError("'{}' is an archive, but not PyTorch's. Unpack it, and name the model in it.",
                     path_);
  if (members["byteorder"] == "big") throw unrepresentable(path_, "big-endian numbers");
  root_ = &pickles_.read(members["data.pkl"]);
  for (const auto& [name, data] : members)
    if (name.starts_with("data/")) storages_[name.substr(name.find('/') + 1)] = data;
}

// Five pickles: the magic number, a version, the system, the contents and the storages' keys. Then
// each storage, after its number of elements.
void TorchFile::read_legacy(std::string_view bytes) {
  pickles_.read(bytes);
  pickles_.read(bytes);
  if (pickles_.read(bytes)["little_endian"].to_string() == "False")
    throw unrepresentable(path_, "big-endian numbers");
  root_ = &pickles_.read(bytes);
  std::map<std::string_view, std::size_t> element_sizes;
  for (const PickleValue& value : pickles_.values())
    if (value.kind == PickleValue::Kind::reference && value.at(0).text == "storage")
      element_sizes[value.at(2).text] = storage_type(value, path_).size;

  for (const PickleValue* key : pickles_.read(bytes).items) {
    const std::size_t size = element_sizes[key->text];
    std::size_t count = 0;
    if (size == 0) throw damaged_checkpoint(path_, "it lists data that belongs to no tensor");
    if (bytes.size() < sizeof count) throw damaged_checkpoint(path_, "it is cut short");
    std::memcpy(&count, bytes.data(), sizeof count);
    bytes.remove_prefix(sizeof count);
    if (count > bytes.size() / size) throw damaged_checkpoint(path_, "it is cut short");
    storages_[std::string(key->text)] = bytes.substr(0, count * size);
    bytes.remove_prefix(count * size);
  }
}

// The arguments are (storage, first element, shape, strides, ...).
StoredTensor TorchFile::tensor_of(const PickleValue& value, const std::string& name) const {
  const PickleValue& call = value.text == "_rebuild_parameter" ? value.at(0) : value;
  if (call.text != "_rebuild_tensor_v2" && call.text != "_rebuild_tensor")
    throw unrepresentable(path_,
                          fmt::format("'{}' as {}, not as a plain tensor", name, call.to_string()));
  const StorageType& type = storage_type(call.at(0), path_);
  const auto storage = storages_.find(call.at(0).at(2).text);
  const Index first = call.at(1).count();
  if (storage == storages_.end() || first < 0 || first * type.size > std::ssize(storage->second))
    throw damaged_checkpoint(path_, fmt::format("the tensor '{}' has no data", name));
  return {std::string(type.name), counts_in(call.at(2)), counts_in(call.at(3)),
          storage->second.substr(first * type.size), [file = file_, bytes = storage->second] {
            file->release(std::as_bytes(std::span(bytes)));
          }};
}

void TorchFile::add_tensors(const PickleValue& dictionary, const std::string& prefix,
                            StoredTensors& tensors) const {
  for (std::size_t i = 0; i + 1 < dictionary.items.size(); i += 2) {
    const std::string name = prefix + dictionary.items[i]->to_string();
    tensors.add(name, tensor_of(*dictionary.items[i + 1], name));
  }
}

}  // namespace onmt
