#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "hub/adapter.h"
#include "model/peft_adapter.h"
#include "model/peft_format.h"
#include "tensor/checkpoint/safetensors.h"

namespace comity::model {
namespace {

namespace fs = std::filesystem;

Tensor clone_tensor(const Tensor& tensor) {
  Tensor copy = Tensor::empty(tensor.sizes(), tensor.dtype());
  std::ranges::copy(tensor.bytes(), copy.bytes().begin());
  return copy;
}

/// The modules of the standard head. Where the pooler is inside `classifier`, that covers both.
Json list_head_modules(const nn::Architecture& architecture) {
  Json modules = Json::array({"classifier"});
  if (!architecture.pooler.starts_with("classifier.")) modules.push_back(architecture.pooler);
  if (!architecture.pooler_norm.empty()) modules.push_back(architecture.pooler_norm);
  return modules;
}

Json make_adapter_config(const nn::Config& config, std::int64_t rank, double alpha,
                         const FileSource& base, const Json& target_modules) {
  const bool is_classifier = config.head == nn::Head::kStandard;
  const bool is_directory = base.revision.empty();
  return {{"peft_type", "LORA"},
          {"task_type", is_classifier ? "SEQ_CLS" : "FEATURE_EXTRACTION"},
          {"base_model_name_or_path", is_directory
                                          ? fs::weakly_canonical(fs::absolute(base.name)).string()
                                          : base.name.substr(0, base.name.find('@'))},
          {"revision", is_directory ? Json() : Json(base.revision)},
          {"r", rank},
          {"lora_alpha", alpha == std::floor(alpha) ? Json(std::lround(alpha)) : Json(alpha)},
          {"lora_dropout", 0.0},
          {"bias", "none"},
          {"inference_mode", true},
          {"target_modules", target_modules},
          {"modules_to_save", is_classifier ? list_head_modules(config.architecture) : Json()}};
}

}  // namespace

PeftAdapter make_peft_adapter(const nn::Network& network, double alpha, const FileSource& base) {
  const nn::Config& config = network.config;
  // transformers has no class for the other heads, so their adapters target the bare encoder.
  const std::string_view omitted_prefix =
      config.head == nn::Head::kStandard ? "" : config.architecture.prefix;
  const auto shorten_name = [&](const std::string& name) {
    return name.substr(name.starts_with(omitted_prefix) ? omitted_prefix.size() : 0);
  };

  nn::Network copy = network;
  const checkpoint::TensorMap tensors = nn::make_state_dict(copy);
  PeftAdapter adapter;
  Json target_modules = Json::array();
  std::int64_t rank = 0;
  std::uint64_t base_hash = 0;
  for (const nn::Parameter& parameter : nn::list_parameters(copy)) {
    if (parameter.part == nn::Parameter::Part::kEncoder) continue;
    for (const std::string& name : parameter.names) {
      adapter.weights.tensors[std::string(kPeftTensorPrefix) + shorten_name(name)] =
          clone_tensor(tensors.at(name));
      if (!name.ends_with(nn::kLoraASuffix)) continue;
      const std::string module_name = name.substr(0, name.size() - nn::kLoraASuffix.size());
      target_modules.push_back(shorten_name(module_name));
      rank = parameter.shape.front();
      base_hash += hash_first_row(tensors.at(module_name + ".weight"));
    }
  }
  adapter.config = make_adapter_config(config, rank, alpha, base, target_modules);
  adapter.weights.metadata[kBaseHashKey] = std::to_string(base_hash);
  return adapter;
}

void write_peft_adapter(const PeftAdapter& adapter, const fs::path& directory) {
  fs::create_directory(directory);
  write_json(directory / hub::kAdapterConfigFileName, adapter.config);
  checkpoint::write_safetensors(directory / kAdapterWeightsFileName, adapter.weights.tensors,
                                adapter.weights.metadata);
}

}  // namespace comity::model
