#include "nn/lora.h"

#include <algorithm>
#include <cmath>

namespace comity::nn {

void add_adapters(Network& network, const LoraConfig& config,
                  const NormalInitializer& initializer) {
  const std::int64_t qkv_module_count = network.config.architecture.names.key.empty() ? 1 : 3;
  for (std::int64_t depth = 0; const std::int64_t layer_index : network.config.layer_order) {
    Layer& layer = network.layers[layer_index];
    if (!config.layers.contains(++depth) || layer.qkv.adapter.defined()) continue;
    for (kernels::Linear* linear : list_linears(layer)) {
      const std::int64_t part_count = linear == &layer.qkv ? qkv_module_count : 1;
      const std::int64_t input_count = linear->weight.size(1);
      // The standard deviation of PEFT's default, which is uniform within ±1 / sqrt(inputs).
      const double stddev = 1 / std::sqrt(3 * static_cast<double>(input_count));
      linear->adapter = {.a = initializer({part_count * config.rank, input_count}, stddev),
                         .b = Tensor::zeros({linear->weight.size(0), config.rank}),
                         .scale = config.alpha / static_cast<double>(config.rank)};
    }
  }
}

bool has_adapters(const Network& network) {
  return std::ranges::any_of(network.layers,
                             [](const Layer& layer) { return layer.qkv.adapter.defined(); });
}

}  // namespace comity::nn
