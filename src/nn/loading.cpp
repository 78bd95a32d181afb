#include "nn/loading.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/parallel.h"
#include "tensor/copy.h"

namespace comity::nn {
namespace {

using checkpoint::Weights;

/// Bare encoders omit the architecture's prefix, and the first BERT checkpoints call a layer norm's
/// vectors gamma and beta.
std::vector<std::string> list_aliases(const Config& config, const std::string& name) {
  std::vector<std::string> aliases;
  const auto add_alias = [&](const std::string& alias) {
    aliases.push_back(alias);
    const std::string_view prefix = config.architecture.prefix;
    if (alias.starts_with(prefix)) aliases.push_back(alias.substr(prefix.size()));
  };
  add_alias(name);
  if (name.ends_with("LayerNorm.weight") || name.ends_with("LayerNorm.bias")) {
    add_alias(name.substr(0, name.rfind('.')) + (name.ends_with("weight") ? ".gamma" : ".beta"));
  }
  return aliases;
}

std::vector<Tensor> read_parts(const Config& config, const Weights& weights,
                               const Parameter& parameter) {
  std::vector<Tensor> parts;
  parts.reserve(parameter.names.size());
  for (const std::string& name : parameter.names) {
    parts.push_back(require_float_tensor(weights, list_aliases(config, name), parameter.shape));
  }
  return parts;
}

void read_parameters(const Config& config, const Weights& weights,
                     const std::vector<Parameter>& parameters) {
  // In order, so that an error names the first tensor that is wrong.
  std::vector<std::vector<Tensor>> parts;
  parts.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    parts.push_back(read_parts(config, weights, parameter));
  }
  parallel_for(parts.size(),
               [&](std::size_t i) { *parameters[i].tensor = concatenate_rows(parts[i]); });
}

}  // namespace

std::int64_t count_classifier_outputs(const Config& config, const Weights& weights) {
  const Tensor* bias =
      find_tensor(weights, list_aliases(config, get_classifier_name(config) + ".bias"));
  return bias != nullptr ? bias->numel() : 0;
}

Network load_classifier(const Config& config, const Weights& weights) {
  Network network = make_empty_network(config, count_classifier_outputs(config, weights));
  read_parameters(config, weights, list_parameters(network));
  return network;
}

Network load_classifier_for_inference(const Config& config, const Weights& weights) {
  Network network = make_empty_network(config, count_classifier_outputs(config, weights));
  std::vector<Parameter> fp32_parameters;
  for (const Parameter& parameter : list_parameters(network)) {
    const Tensor* table = parameter.tensor == &network.word_embeddings
                              ? find_tensor(weights, list_aliases(config, parameter.names.front()))
                              : nullptr;
    if (table != nullptr && table->dtype() == DType::kFloat16 &&
        table->sizes() == parameter.shape) {
      network.word_embeddings = *table;
    } else {
      fp32_parameters.push_back(parameter);
    }
  }
  read_parameters(config, weights, fp32_parameters);
  return network;
}

Network load_encoder(const Config& config, const Weights& weights, std::int64_t outputs,
                     const NormalInitializer& initializer) {
  Network network = make_empty_network(config, outputs);
  std::vector<Parameter> stored_parameters;
  for (const Parameter& parameter : list_parameters(network)) {
    if (parameter.part == Parameter::Part::kEncoder ||
        (parameter.part == Parameter::Part::kPooler &&
         find_tensor(weights, list_aliases(config, parameter.names.front())) != nullptr)) {
      stored_parameters.push_back(parameter);
    } else {
      *parameter.tensor = parameter.shape.size() > 1
                              ? initializer(parameter.shape, config.initializer_range)
                              : Tensor::zeros(parameter.shape);
      if (parameter.tensor == &network.pooler_norm.weight)
        std::ranges::fill(parameter.tensor->values<float>(), 1.0F);
    }
  }
  read_parameters(config, weights, stored_parameters);
  return network;
}

checkpoint::TensorMap make_state_dict(Network network) {
  checkpoint::TensorMap tensors;
  for (const Parameter& parameter : list_parameters(network)) {
    const Tensor tensor = kernels::to_native(*parameter.tensor);
    const std::int64_t row_count = tensor.size(0) / std::ssize(parameter.names);
    for (std::int64_t first = 0; const std::string& name : parameter.names) {
      tensors[name] = tensor.slice_rows(first, row_count);
      first += row_count;
    }
  }
  return tensors;
}

}  // namespace comity::nn
