#include <array>
#include <cstdint>
#include <format>
#include <ranges>
#include <string>
#include <utility>

#include "hub/adapter.h"
#include "hub/adapter_paths.h"
#include "kernels/cpu/lora.h"
#include "model/peft_adapter.h"
#include "model/peft_config.h"
#include "model/peft_format.h"
#include "tensor/checkpoint/safetensors.h"
#include "tensor/checkpoint/torch_file.h"
#include "tensor/copy.h"

namespace comity::model {
namespace {

/// The names of a module's pair of matrices. An embedding table's update is transposed.
struct LoraSuffixes {
  std::string_view a;
  std::string_view b;
  bool is_transposed;
};

constexpr std::array kLoraSuffixes{
    LoraSuffixes{.a = nn::kLoraASuffix, .b = nn::kLoraBSuffix, .is_transposed = false},
    LoraSuffixes{.a = ".lora_embedding_A", .b = ".lora_embedding_B", .is_transposed = true}};

PeftAdapter read_peft_adapter(const FileSource& files) {
  const auto config_file = files.require_file(hub::kAdapterConfigFileName);
  Json config = read_json(config_file);
  with_file_context(config_file, [&] { check_adapter_config(config, files.name); });
  // The adapter may be saved again in another directory.
  if (Json& base_name = config["base_model_name_or_path"]; base_name.is_string())
    base_name = hub::resolve_base_path(base_name.get<std::string>(), config_file);
  const auto torch_file = files.find_file(kAdapterWeightsFileName)
                              ? std::nullopt
                              : files.find_file("adapter_model.bin");
  return {.config = std::move(config),
          .weights = torch_file ? checkpoint::read_torch_file(*torch_file)
                                : checkpoint::read_safetensors(
                                      files.require_file(kAdapterWeightsFileName))};
}

/// Applies one adapter to the weights of its base model.
class AdapterMerger {
 public:
  AdapterMerger(const FileSource& files, const nn::Architecture& architecture)
      : files_(files),
        prefix_(architecture.prefix),
        adapter_(read_peft_adapter(files)),
        weights_(read_merged_weights(*files.base, architecture)) {}

  checkpoint::Weights merge() {
    // Saved modules come first, since they may be adapted too.
    for (const auto& [key, tensor] : adapter_.weights.tensors) {
      std::string name = strip_peft_prefix(key);
      if (name.contains(".lora_")) continue;
      constexpr std::string_view kWrapper = ".base_layer";
      if (const auto position = name.find(kWrapper); position != std::string::npos)
        name.erase(position, kWrapper.size());
      weights_.tensors[find_base_name(name)] = tensor;
    }
    for (const std::string& key : adapter_.weights.tensors | std::views::keys) {
      if (key.contains(".lora_")) merge_tensor(key);
    }
    const auto& metadata = adapter_.weights.metadata;
    if (metadata.contains(kBaseHashKey) && metadata.at(kBaseHashKey) != std::to_string(base_hash_))
      throw_mismatch_error("it was trained on different weights");
    return std::move(weights_);
  }

 private:
  static std::string strip_peft_prefix(const std::string& key) {
    return key.substr(key.starts_with(kPeftTensorPrefix) ? kPeftTensorPrefix.size() : 0);
  }

  /// Either checkpoint may be a bare encoder, whose names lack the architecture's prefix.
  [[nodiscard]] std::string find_base_name(const std::string& name) const {
    const std::string alias =
        name.starts_with(prefix_) ? name.substr(prefix_.size()) : prefix_ + name;
    return !weights_.tensors.contains(name) && weights_.tensors.contains(alias) ? alias : name;
  }

  [[nodiscard]] Tensor require_matrix(const checkpoint::Weights& weights,
                                      const std::string& name) const {
    const auto entry = weights.tensors.find(name);
    if (entry == weights.tensors.end())
      throw_mismatch_error(std::format("{} has no tensor {}", weights.file.string(), name));
    const Tensor& tensor = entry->second;
    if (tensor.sizes().size() != 2 || tensor.numel() == 0 || !is_floating_point(tensor.dtype()))
      throw_mismatch_error(std::format("{} is not a floating-point matrix", name));
    return convert_to_float32(tensor);
  }

  void merge_tensor(const std::string& key) {
    for (const LoraSuffixes& suffixes : kLoraSuffixes) {
      if (!key.ends_with(suffixes.a) && !key.ends_with(suffixes.b)) continue;
      const std::string stem = key.substr(0, key.size() - suffixes.a.size());
      const Tensor a = require_matrix(adapter_.weights, std::string(stem).append(suffixes.a));
      const Tensor b = require_matrix(adapter_.weights, std::string(stem).append(suffixes.b));
      if (key.ends_with(suffixes.a))
        merge_module(strip_peft_prefix(stem), {.a = a, .b = b}, suffixes.is_transposed);
      return;
    }
    throw InputError(std::format(
        "The adapter {} has the tensor {}, which is not part of plain LoRA. Merge it with PEFT's "
        "merge_and_unload(), and use the saved model.",
        files_.name, key));
  }

  void merge_module(const std::string& module_name, kernels::LoraAdapter update,
                    bool is_transposed) {
    using kernels::cpu::transpose_matrix;
    if (is_transposed) update = {.a = transpose_matrix(update.b), .b = transpose_matrix(update.a)};
    const std::string name = find_base_name(module_name + ".weight");
    const Tensor weight = require_matrix(weights_, name);
    if (update.a.size(0) != update.b.size(1) ||
        weight.sizes() != Shape{update.b.size(0), update.a.size(1)}) {
      throw_mismatch_error(std::format("{} has the shape {}, but its update is {} × {}", name,
                                       weight.sizes(), update.b.sizes(), update.a.sizes()));
    }
    update.scale = with_file_context(files_.require_file(hub::kAdapterConfigFileName), [&] {
      return compute_adapter_scale(adapter_.config, module_name, update.get_rank());
    });
    base_hash_ += hash_first_row(weight);
    weights_.tensors[name] = kernels::cpu::merge_lora(weight, update);
  }

  [[noreturn]] void throw_mismatch_error(std::string_view problem) const {
    throw InputError(std::format(
        "The adapter {} does not match its base model {}: {}. Correct base_model_name_or_path and "
        "revision in {}.",
        files_.name, files_.base->name, problem, hub::kAdapterConfigFileName));
  }

  const FileSource& files_;
  std::string prefix_;
  PeftAdapter adapter_;
  checkpoint::Weights weights_;
  std::uint64_t base_hash_ = 0;
};

}  // namespace

std::optional<PeftAdapter> find_peft_adapter(const FileSource& files) {
  if (files.base) return read_peft_adapter(files);
  const FileSource subdirectory{
      .name = std::format("{}/{}", files.name, kAdapterDirectoryName),
      .find_file = [&](std::string_view file) {
        return files.find_file(std::format("{}/{}", kAdapterDirectoryName, file));
      }};
  if (!subdirectory.find_file(hub::kAdapterConfigFileName)) return std::nullopt;
  return read_peft_adapter(subdirectory);
}

checkpoint::Weights read_merged_weights(const FileSource& files,
                                        const nn::Architecture& architecture) {
  return files.base ? AdapterMerger(files, architecture).merge() : checkpoint::read_weights(files);
}

}  // namespace comity::model
