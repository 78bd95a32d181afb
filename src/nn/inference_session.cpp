#include "nn/inference_session.h"

#include <set>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "nn/forward.h"
#include "tensor/copy.h"

namespace comity::nn {
namespace {

using kernels::ComputeType;
using kernels::Linear;

void pack_weights(const std::vector<Linear*>& linears, ComputeType compute_type) {
  parallel_for(linears.size(), [&](std::size_t i) { pack_weight(*linears[i], compute_type); });
}

/// Returns the linear layers that it packed in `compute_type`. The others stay in fp32.
std::vector<Linear*> pack_network(Network& network, ComputeType compute_type) {
  std::vector<std::int64_t>& order = network.config.layer_order;
  std::vector<Linear*> fp32_linears{&network.embedding_projection, &network.pooler};
  for (Linear& filters : network.filters) fp32_linears.push_back(&filters);
  // A last layer that runs only for first tokens costs little, and int8 would reduce its accuracy.
  const bool ends_in_fp32 = network.config.ends_with_first_tokens();
  if (ends_in_fp32) {
    network.layers.push_back(network.layers[order.back()]);
    order.back() = std::ssize(network.layers) - 1;
    Layer& last = network.layers.back();
    fp32_linears.insert(fp32_linears.end(), {&last.attention_out, &last.up, &last.down});
  }
  std::erase_if(fp32_linears, [](const Linear* linear) { return !linear->weight.defined(); });
  pack_weights(fp32_linears, ComputeType::kFloat);

  std::vector<Linear*> linears;
  for (const std::int64_t index : std::set(order.begin(), order.end() - (ends_in_fp32 ? 1 : 0))) {
    Layer& layer = network.layers[index];
    linears.insert(linears.end(), {&layer.qkv, &layer.attention_out, &layer.up, &layer.down});
  }
  pack_weights(linears, compute_type);
  return linears;
}

/// Quantizes `linears` again, smoothed by the input magnitudes of `calibration_batch`.
void smooth_outlier_channels(const Network& network, std::vector<Linear*> linears,
                             const Batch& calibration_batch) {
  // Inside a feed-forward block, the outlier channels differ from token to token.
  std::erase_if(linears, [&](const Linear* linear) {
    return linear->weight.size(1) != network.config.hidden_size;
  });
  for (Linear* linear : linears) linear->input_squares = std::make_shared<std::vector<float>>();
  forward(network, make_batch_tensors(calibration_batch, network.config));
  pack_weights(linears, ComputeType::kInt8);
}

}  // namespace

InferenceSession::InferenceSession(const Network& network, const DeviceConfig& device_config,
                                   const Batch& calibration_batch) {
  if (!device_config.device.is_cpu()) {
    Network fp32_network = network;
    fp32_network.word_embeddings = convert_to_float32(network.word_embeddings);
    gpu_forward_ = registered_gpu_backend->make_forward_function(fp32_network, device_config);
    return;
  }
  cpu_network_ = make_native(network);
  const bool is_int8 = device_config.compute_type == ComputeType::kInt8;
  std::vector<Linear*> linears =
      pack_network(cpu_network_, is_int8 ? ComputeType::kInt8 : ComputeType::kFloat);
  if (is_int8) smooth_outlier_channels(cpu_network_, std::move(linears), calibration_batch);
}

// A CPU's batch amortizes reading the weights, and stays in cache. A GPU's reaches 16,384 tokens
// with its last sequence and its padding.
std::size_t InferenceSession::get_batch_token_count() const { return gpu_forward_ ? 16'150 : 384; }

std::future<Tensor> InferenceSession::compute_logits(Batch batch) const {
  if (gpu_forward_) return gpu_forward_(std::move(batch));
  return std::async(std::launch::deferred, [this, batch = std::move(batch)] {
    return forward(cpu_network_, make_batch_tensors(batch, cpu_network_.config));
  });
}

}  // namespace comity::nn
