#pragma once

#include <algorithm>
#include <random>
#include <string_view>

#include <ATen/Context.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/zeros.h>

#include "nn/forward.h"
#include "nn/lora.h"
#include "torch_backend/network.h"
#include "train/transformer/training_engine.h"

// Seeded random networks and batches for parity tests.

namespace comity::training {

using namespace nn;
using torch_backend::from_torch;
using torch_backend::GroupedSoftmax;
using torch_backend::Tensors;
using torch_backend::to_torch;

inline constexpr std::int64_t kClassCount = 3;
inline constexpr std::array kHeads{Head::kStandard, Head::kLastFour, Head::kTextCnn, Head::kMean};

struct NetworkShape {
  std::int64_t layers = 4;
  std::int64_t heads = 2;
  std::int64_t head_size = 8;
  std::string_view model_type = "bert";
  kernels::Activation activation = kernels::Activation::kGelu;
};

inline Network make_random_network(const NetworkShape& shape, Head head) {
  const Architecture architecture =
      *std::ranges::find(get_architectures(), shape.model_type, &Architecture::model_type);
  const std::int64_t hidden = shape.heads * shape.head_size;
  Config config{.architecture = architecture,
                .vocab_size = 500,
                .pad_id = 1,
                .max_positions = 300,
                .first_position = architecture.positions_follow_pad_id ? 2 : 0,
                .type_vocab_size = 2,
                .embedding_size = architecture.shares_layers ? 24 : hidden,
                .hidden_size = hidden,
                .intermediate_size = 4 * hidden,
                .head_count = shape.heads,
                .layer_count = architecture.shares_layers ? 1 : shape.layers,
                .activation = shape.activation,
                .layer_norm_eps = 1e-12,
                .dropout = {0.1, 0.1, 0.1},
                .head = head};
  for (int depth = 0; depth < shape.layers; ++depth)
    config.layer_order.push_back(depth % config.layer_count);
  if (architecture.is_pre_norm) {
    config.biases = {.attention = false, .feed_forward = false, .norm = false, .pooler = false};
    config.rotary = {.global_theta = 160'000, .local_theta = 10'000, .window_radius = 2};
    for (int depth = 0; depth < shape.layers; ++depth)
      config.rotary.is_local.push_back(depth % 3 != 0);
  }
  Network network = make_empty_network(config, kClassCount);
  at::manual_seed(1);
  for (const Parameter& parameter : list_parameters(network)) {
    std::vector<std::int64_t> sizes = parameter.shape;
    sizes[0] *= std::ssize(parameter.names);
    // Scaled as in BERT-base at any width, except that biases are not 0 and norm weights are not 1.
    const at::Tensor values =
        at::randn(sizes).mul(sizes.size() > 1 ? 0.55 / std::sqrt(sizes[1]) : 0.02);
    if (sizes.size() == 1 && parameter.names.front().ends_with("weight")) values.add_(1);
    *parameter.tensor = kernels::to_native(from_torch(values));
  }
  return network;
}

/// With adapters that already change the output, so that no gradient is zero.
inline Network add_random_adapters(Network network, LayerRange layers = {}) {
  const NormalInitializer initializer = torch_backend::make_normal_initializer(1);
  add_adapters(network, {.rank = 8, .alpha = 16, .layers = layers}, initializer);
  for (Layer& layer : network.layers) {
    for (kernels::Linear* linear : list_linears(layer)) {
      Tensor& b = linear->adapter.b;
      if (b.defined()) b = initializer(b.sizes(), 0.02);
    }
  }
  return network;
}

/// Sequences of 1 to `max_length` tokens. Three in four token ids depend on the label.
inline TrainingBatch make_random_batch(std::int64_t row_count, int max_length, std::uint64_t seed,
                                       double learning_rate = 1e-4) {
  std::mt19937_64 random(seed);
  TrainingBatch training_batch{.targets = {at::zeros({row_count, 1, 1, kClassCount}, at::kBool),
                                           at::ones({row_count, 1, 1})},
                               .loss_divisor = at::scalar_tensor(row_count),
                               .learning_rate = at::scalar_tensor(learning_rate, at::kDouble)};
  for (std::int64_t row = 0; row < row_count; ++row) {
    const std::int64_t label = random() % kClassCount;
    std::vector<std::int32_t> ids(1 + (random() % max_length));
    for (std::int32_t& id : ids)
      id = random() % 4 == 0 ? random() % 500 : (label * 20) + (random() % 20);
    training_batch.inputs.add(ids);
    training_batch.targets.allowed[row][0][0][label] = true;
  }
  return training_batch;
}

inline std::vector<std::int64_t> list_all_ids(const Network& network) {
  std::vector<std::int64_t> ids(network.config.vocab_size);
  std::ranges::iota(ids, 0);
  return ids;
}

/// The batch's logits, followed by the gradient of each parameter, all on the CPU.
inline Tensors compute_logits_and_gradients(const Network& source_network,
                                            const TrainingBatch& training_batch,
                                            const DeviceConfig& device_config = {}) {
  Network network = torch_backend::cast_weights(
      torch_backend::move_to_device(source_network, device_config.device),
      device_config.compute_type);
  Tensors weights;
  for (const Parameter& parameter : list_parameters(network)) {
    weights.push_back(to_torch(*parameter.tensor).detach().requires_grad_());
    *parameter.tensor = from_torch(weights.back());
  }
  const at::Device device = to_torch(device_config.device);
  const auto to_device = [&](const Tensor& x) {
    return x.defined() ? from_torch(to_torch(x).to(device)) : x;
  };
  const auto [ids, positions, offsets] = make_batch_tensors(training_batch.inputs, network.config);
  const at::Tensor logits =
      to_torch(forward(network, {to_device(ids), to_device(positions), to_device(offsets)},
                       to_device(from_torch(training_batch.dropout_counter))));
  const torch_backend::Targets targets{training_batch.targets.allowed.to(device),
                                       training_batch.targets.weights.to(device)};
  Tensors results = torch_backend::compute_gradients(
      GroupedSoftmax({kClassCount}).to(device).compute_loss(logits, targets), weights);
  results.insert(results.begin(),
                 logits.detach().narrow(0, 0, training_batch.loss_divisor.item<std::int64_t>()));
  for (at::Tensor& result : results) result = result.to(at::kCPU, at::kFloat);
  return results;
}

/// The L2 error relative to the norm of `expected`; NaN if either tensor contains NaN.
inline double compute_relative_error(const at::Tensor& actual, const at::Tensor& expected) {
  return actual.sub(expected).norm().div(expected.norm()).item<double>();
}

/// The maximum `compute_relative_error` over the pairs.
inline double compute_max_relative_error(const Tensors& actual, const Tensors& expected) {
  double max_error = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double error = compute_relative_error(actual.at(i), expected[i]);
    if (std::isnan(error)) return error;
    max_error = std::max(max_error, error);
  }
  return max_error;
}

}  // namespace comity::training
