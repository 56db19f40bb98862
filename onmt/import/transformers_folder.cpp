#include "onmt/import/transformers_folder.h"

#include <filesystem>
#include <set>

#include "onmt/import/torch_file.h"

namespace onmt {
namespace {

void add_weight_file(const std::string& path, StoredTensors& tensors) {
  if (path.ends_with(".safetensors")) return tensors.add_safetensors(path);
  const TorchFile file(path);
  file.add_tensors(file.root(), "", tensors);
}

// nlohmann's parser uses no stack, but copying and printing its values do.
bool is_nested_deeper(const Json& json, int levels) {
  return json.is_structured() && (levels == 0 || std::ranges::any_of(json, [&](const Json& member) {
                                    return is_nested_deeper(member, levels - 1);
                                  }));
}

}  // namespace

Json parse_json_object(std::string_view text, const std::string& path) {
  constexpr int kMaxDepth = 16;
  Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!json.is_object()) throw damaged_checkpoint(path, "it is not a JSON object");
  if (is_nested_deeper(json, kMaxDepth)) throw damaged_checkpoint(path, "it is nested too deeply");
  for (auto member = json.begin(); member != json.end();)
    member = member->is_null() ? json.erase(member) : std::next(member);
  return json;
}

TransformersFolder::TransformersFolder(const std::string& name, bool may_fetch) : name_(name) {
  if (name.starts_with(hub::kPrefix)) repository_.emplace(name, may_fetch);
}

std::optional<std::string> TransformersFolder::find(const std::string& file) {
  if (overlay_ != nullptr && overlay_->find(file)) return overlay_->find(file);
  if (const auto known = paths_.find(file); known != paths_.end()) return known->second;
  if (repository_) return paths_[file] = repository_->fetch(file);
  const std::filesystem::path path = std::filesystem::path(name_) / file;
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) ? std::optional(path.string()) : std::nullopt;
}

std::string TransformersFolder::path(const std::string& file) {
  if (std::optional<std::string> found = find(file)) return std::move(*found);
  if (!repository_) throw InputError("'{}' has no {}. Copy the whole model again.", name_, file);
  if (repository_->is_offline())
    throw FileError(
        "The cache in '{}' has no {} of {}, and requests are off. Unset HF_HUB_OFFLINE.",
        repository_->folder().parent_path().string(), file, name_);
  throw InputError("The hub has no {} for {}. Check the model's name and revision.", file, name_);
}

const std::string& TransformersFolder::text(const std::string& file) {
  if (!texts_.contains(file)) {
    const MappedFile mapped(path(file));
    texts_[file].assign(reinterpret_cast<const char*>(mapped.bytes().data()),
                        mapped.bytes().size());
  }
  return texts_[file];
}

Json TransformersFolder::json(const std::string& file) {
  return parse_json_object(text(file), path(file));
}

StoredTensors TransformersFolder::tensors(const std::string& stem, const std::string& old_stem) {
  for (const std::string& whole : {stem + ".safetensors", old_stem + ".bin"}) {
    if (const std::optional<std::string> found = find(whole)) {
      StoredTensors tensors(*found);
      add_weight_file(*found, tensors);
      return tensors;
    }
    const std::string index = whole + ".index.json";
    if (!find(index)) continue;
    const Json shard_of_tensor = json(index).at("weight_map");
    texts_.erase(index);
    StoredTensors tensors(name_);
    for (const std::string& shard :
         std::set<std::string>(shard_of_tensor.begin(), shard_of_tensor.end())) {
      if (shard.find('/') != std::string::npos)
        throw damaged_checkpoint(path(index), "it names a file in another folder");
      add_weight_file(path(shard), tensors);
    }
    return tensors;
  }
  path(fmt::format("{}.safetensors", stem));
  throw Error("'{}' changed while it was read. Run the command again.", name_);
}

}  // namespace onmt
