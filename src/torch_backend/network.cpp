#include "torch_backend/network.h"

#include <algorithm>
#include <string>

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>

#include "comity/error.h"
#include "torch_backend/cpu/matmul.h"

namespace comity::torch_backend {
namespace {

void pack_frozen_weights(nn::Network& network) {
  const nn::Config& config = network.config;
  // A layer that runs only for first tokens has too few rows for int16.
  const bool skips_last_layer =
      config.ends_with_first_tokens() && !config.architecture.shares_layers;
  bool is_in_backward_pass = to_torch(network.word_embeddings).requires_grad();
  for (nn::Layer& layer : network.layers) {
    if (skips_last_layer && &layer == &network.layers.back()) break;
    is_in_backward_pass |=
        layer.qkv.adapter.defined() || to_torch(layer.qkv.weight).requires_grad();
    for (kernels::Linear* linear : nn::list_linears(layer))
      cpu::pack_frozen_weight(*linear, is_in_backward_pass);
  }
}

}  // namespace

nn::Network move_to_device(nn::Network network, TensorDevice device) {
  for (const nn::Parameter& parameter : nn::list_parameters(network)) {
    *parameter.tensor = from_torch(to_torch(*parameter.tensor).to(to_torch(device)));
  }
  return network;
}

nn::Network cast_weights(nn::Network network, kernels::ComputeType compute_type) {
  const auto cast = [compute_type](kernels::Linear& linear) {
    linear.training_type = compute_type;
    if (compute_type != kernels::ComputeType::kBfloat16) return;
    for (Tensor* matrix : {&linear.weight, &linear.adapter.a, &linear.adapter.b}) {
      if (!matrix->defined()) continue;
      const at::Tensor original = to_torch(*matrix);
      *matrix =
          from_torch(original.detach().to(at::kBFloat16).requires_grad_(original.requires_grad()));
    }
  };
  for (nn::Layer& layer : network.layers) {
    for (kernels::Linear* linear : nn::list_linears(layer)) cast(*linear);
  }
  std::ranges::for_each(network.filters, cast);
  if (compute_type == kernels::ComputeType::kInt16) pack_frozen_weights(network);
  return network;
}

nn::NormalInitializer make_normal_initializer(std::uint64_t seed) {
  return [generator = at::detail::createCPUGenerator(seed)](const Shape& shape, double stddev) {
    return kernels::to_native(from_torch(at::empty(shape).normal_(0, stddev, generator)));
  };
}

void translate_out_of_memory(std::string_view remedy) {
  try {
    throw;
  } catch (const c10::OutOfMemoryError&) {
    throw Error(std::string("The GPU ran out of memory. ").append(remedy));
  }
}

}  // namespace comity::torch_backend
