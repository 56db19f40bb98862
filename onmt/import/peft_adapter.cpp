#include "onmt/import/peft_adapter.h"

#include <cmath>
#include <filesystem>

#include "onmt/base/unicode.h"

namespace onmt {
namespace {

void refuse_other_adapters(const Json& config, const std::string& path) {
  const Json usual = {{"peft_type", "LORA"},
                      {"use_dora", false},
                      {"fan_in_fan_out", false},
                      {"alpha_pattern", Json::object()},
                      {"layer_replication", nullptr},
                      {"trainable_token_indices", nullptr},
                      {"alora_invocation_tokens", nullptr}};
  for (const auto& [key, value] : usual.items())
    if (config.value(key, value) != value)
      throw unrepresentable(path, fmt::format("{} {:.60}", key, config.at(key).dump()));
  // These methods change the base model's weights before they train.
  const std::string start = config.value("init_lora_weights", Json()).dump();
  for (const char* method : {"pissa", "olora", "loftq", "corda"})
    if (start.find(method) != std::string::npos)
      throw unrepresentable(path, "init_lora_weights " + start);
}

}  // namespace

std::string base_model_of(TransformersFolder& adapter) {
  const Json config = adapter.json(kAdapterConfig);
  const Json base = config.value("base_model_name_or_path", Json()),
             revision = config.value("revision", Json());
  if (!base.is_string() || base.get<std::string>().empty())
    throw InputError("'{}' names no base model. Give one: onmt-model import {} -base MODEL",
                     adapter.path(kAdapterConfig), adapter.name());
  std::string name = base;
  std::error_code ignored;
  if (adapter.repository() == nullptr && (name.starts_with('/') || name.starts_with('.') ||
                                          std::filesystem::is_directory(name, ignored)))
    return name;
  return std::string(hub::kPrefix) + name +
         (revision.is_string() ? "@" + revision.get<std::string>() : "");
}

std::vector<std::string> merge_adapter(TransformersFolder& adapter, StoredTensors& tensors) {
  constexpr std::string_view kDown = ".lora_A.weight";
  const Json config = adapter.json(kAdapterConfig);
  refuse_other_adapters(config, adapter.path(kAdapterConfig));
  StoredTensors own = adapter.tensors("adapter_model", "adapter_model");
  std::vector<std::string> changed;

  // Whole tensors come from modules_to_save, from trained biases, and from resized embeddings.
  for (const std::string& name : own.names())
    if (name.starts_with(kAdapterRoot) && name.find(".lora_") == std::string::npos)
      tensors.move_from(
          own, name,
          changed.emplace_back(replaced(name.substr(kAdapterRoot.size()), ".base_layer.", ".")));

  for (const std::string& name : own.names()) {
    if (!name.starts_with(kAdapterRoot) || !name.ends_with(kDown)) continue;
    const std::string module = name.substr(0, name.size() - kDown.size());
    const std::string target = module.substr(kAdapterRoot.size()) + ".weight";
    if (!tensors.has(target))
      throw InputError(
          "'{}' adapts '{}', which '{}' lacks. Name the model that it was trained on, with -base.",
          own.path(), target, tensors.path());
    const Weight down = own.take(name, StoredTensors::kAny, tensors.cols(target));
    const Weight up = own.take(module + ".lora_B.weight", tensors.rows(target), down.rows());
    const auto rank = double(down.rows());
    const auto factor = float(config.value("lora_alpha", 8.0) /
                              (config.value("use_rslora", false) ? std::sqrt(rank) : rank));
    tensors.change_on_take(
        target, [=](const Weight& weight) { return weight.plus_product(up, down, factor); });
    changed.push_back(target);
  }
  own.refuse_leftovers();
  return changed;
}

}  // namespace onmt
