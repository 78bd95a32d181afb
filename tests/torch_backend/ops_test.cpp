// The native kernels and their backward passes, against the same functions in plain ATen.

#include "kernels/ops.h"

#include <cmath>
#include <optional>

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/pow.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/zeros.h>
#include <gtest/gtest.h>
#include <torch/csrc/autograd/autograd.h>

#include "base/parallel.h"
#include "each_target.h"
#include "kernels/rotary.h"
#include "tensor/copy.h"
#include "torch_backend/aten_ops.h"
#include "torch_backend/backend.h"

namespace comity::torch_backend {
namespace {

using kernels::Activation;
using kernels::AttentionLayout;
using kernels::Dropout;
using kernels::kNativeOps;
using kernels::Linear;

Tensor make_variable(at::IntArrayRef shape, double stddev = 1) {
  return from_torch(at::randn(shape).mul(stddev).requires_grad_());
}

Linear make_random_linear(std::int64_t inputs, std::int64_t outputs) {
  return {make_variable({outputs, inputs}, 1 / std::sqrt(inputs)), make_variable({outputs})};
}

Tensor make_offsets(const std::vector<std::int64_t>& starts) { return Tensor::from_values(starts); }

Dropout make_dropout(double rate, std::int64_t counter = 7, std::uint64_t site = 3) {
  return {rate, Tensor::from_values<std::int64_t>({counter}), site};
}

at::Tensor make_mask(at::IntArrayRef shape, const Dropout& dropout) {
  return to_torch(kNativeOps.apply_dropout(from_torch(at::ones(shape)), dropout));
}

double compute_error(const Tensor& actual, const at::Tensor& expected) {
  const at::Tensor difference = to_torch(actual).sub(expected);
  return difference.abs().max().div(expected.abs().max().clamp_min(1)).item<double>();
}

void expect_same_function(const Tensor& fused, const at::Tensor& reference,
                          const std::vector<Tensor>& inputs) {
  EXPECT_LT(compute_error(fused, reference), 1e-5);
  Tensors variables;
  for (const Tensor& input : inputs) variables.push_back(to_torch(input));
  const at::Tensor d_out = at::randn(reference.sizes());
  const auto actual = torch::autograd::grad({to_torch(fused)}, variables, {d_out});
  const auto expected = torch::autograd::grad({reference}, variables, {d_out});
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    EXPECT_LT(compute_error(from_torch(actual[i]), expected[i]), 2e-5) << "gradient " << i;
  }
}

at::Tensor compute_reference_linear(const Tensor& x, const Linear& linear) {
  return at::linear(to_torch(x), to_torch(linear.weight), to_torch(linear.bias));
}

constexpr double kRopeTheta = 10'000;

/// The rotary embedding of `x`, which is [heads, positions, head size].
at::Tensor compute_reference_rotation(const at::Tensor& x) {
  const at::Tensor exponents = at::arange(x.size(2) / 2, at::kFloat).div(x.size(2) / 2);
  const at::Tensor angles = at::arange(x.size(1), at::kFloat)
                                .outer(at::pow(kRopeTheta, exponents).reciprocal())
                                .repeat({1, 2});
  const Tensors halves = x.chunk(2, 2);
  return x.mul(angles.cos()).add(at::cat({halves[1].neg(), halves[0]}, 2).mul(angles.sin()));
}

at::Tensor compute_reference_attention(const Tensor& x, const Linear& qkv,
                                       const AttentionLayout& layout,
                                       const at::Tensor& mask = at::ones({})) {
  const at::Tensor all = compute_reference_linear(x, qkv).unflatten(1, {3, layout.head_count, -1});
  Tensors results;
  const auto offsets = layout.offsets.values<std::int64_t>();
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    const at::Tensor parts = all.slice(0, offsets[i - 1], offsets[i]).permute({1, 2, 0, 3});
    const auto rotate = [&](const at::Tensor& vectors) {
      return layout.rotary_table.defined() ? compute_reference_rotation(vectors) : vectors;
    };
    const at::Tensor positions = at::arange(parts.size(2));
    const at::Tensor is_outside_window = positions.sub(positions.unsqueeze(1))
                                             .abs()
                                             .gt(layout.window_radius.value_or(parts.size(2)));
    const at::Tensor scores = rotate(parts[0])
                                  .matmul(rotate(parts[1]).transpose(1, 2))
                                  .masked_fill(is_outside_window, -1e9);
    const at::Tensor weights = scores.div(std::sqrt(parts.size(3))).softmax(2).mul(mask);
    results.push_back(weights.matmul(parts[2]).transpose(0, 1).flatten(1));
  }
  return at::cat(results);
}

class Kernel : public OnEachTarget {
 protected:
  const kernels::Ops& ops = cpu::get_backend().ops;
};
INSTANTIATE_TEST_SUITE_P(Each, Kernel, get_target_values(), get_target_name);

TEST_P(Kernel, AttentionMatchesTheReference) {
  for (const std::int64_t head_size : {3, 26, 64}) {
    const AttentionLayout layout{make_offsets({0, 1, 8, 72, 137, 280}), 2};
    const Tensor x = make_variable({280, 10});
    const Linear qkv = make_random_linear(10, 6 * head_size);
    expect_same_function(ops.self_attention(x, qkv, layout, {}),
                         compute_reference_attention(x, qkv, layout), {x, qkv.weight, qkv.bias});
    expect_same_function(ops.first_token_attention(x, qkv, layout, {}),
                         compute_reference_attention(x, qkv, layout)
                             .index_select(0, to_torch(layout.offsets).slice(0, 0, -1)),
                         {x, qkv.weight, qkv.bias});
  }
}

TEST_P(Kernel, RotaryAndLocalAttentionMatchTheReference) {
  for (const std::int64_t head_size : {2, 26, 64}) {
    for (const auto radius : std::vector<std::optional<std::int64_t>>{std::nullopt, 0, 5, 64}) {
      const AttentionLayout layout{
          .offsets = make_offsets({0, 1, 8, 73, 280}),
          .head_count = 2,
          .rotary_table = kernels::make_rotary_table(207, head_size, kRopeTheta),
          .window_radius = radius};
      const Tensor x = make_variable({280, 10});
      const Linear qkv = make_random_linear(10, 6 * head_size);
      expect_same_function(ops.self_attention(x, qkv, layout, {}),
                           compute_reference_attention(x, qkv, layout), {x, qkv.weight, qkv.bias});
    }
  }
}

TEST_P(Kernel, FirstTokenAttentionAppliesDropout) {
  const AttentionLayout layout{make_offsets({0, 30}), 2};
  const Tensor x = make_variable({30, 10});
  const Linear qkv = make_random_linear(10, 6 * 5);
  const at::Tensor mask = make_mask({30, 2}, make_dropout(0.25)).t().unsqueeze(1);
  expect_same_function(ops.first_token_attention(x, qkv, layout, make_dropout(0.25)),
                       compute_reference_attention(x, qkv, layout, mask).slice(0, 0, 1),
                       {x, qkv.weight, qkv.bias});
}

TEST_P(Kernel, LinearMatchesTheReference) {
  const Tensor x = make_variable({70, 43});
  const Linear linear = make_random_linear(43, 131);
  EXPECT_LT(compute_error(kNativeOps.apply_linear(x, linear), compute_reference_linear(x, linear)),
            1e-5);
  expect_same_function(ops.apply_linear(x, linear), compute_reference_linear(x, linear),
                       {x, linear.weight, linear.bias});
}

TEST_P(Kernel, AttentionUsesOneDropoutMaskForwardAndBackward) {
  // With equal weights and each token's value a unit vector, the output shows the mask.
  constexpr std::int64_t kTokenCount = 70;
  const AttentionLayout layout{make_offsets({0, kTokenCount})};
  const at::Tensor identity = at::eye(kTokenCount);
  const Linear values_only{from_torch(at::cat({identity.mul(0), identity.mul(0), identity})),
                           Tensor::zeros({3 * kTokenCount})};
  const at::Tensor mask =
      to_torch(ops.self_attention(from_torch(identity), values_only, layout, make_dropout(0.25)))
          .mul(kTokenCount);
  EXPECT_NEAR(mask.eq(0).to(at::kDouble).mean().item<double>(), 0.25, 0.02);
  EXPECT_NEAR(mask.max().item<double>(), 1 / 0.75, 1e-5);

  const Tensor x = make_variable({kTokenCount, 10});
  const Linear qkv = make_random_linear(10, 3 * 12);
  expect_same_function(ops.self_attention(x, qkv, layout, make_dropout(0.25)),
                       compute_reference_attention(x, qkv, layout, mask),
                       {x, qkv.weight, qkv.bias});

  const AttentionLayout local_layout{.offsets = layout.offsets, .window_radius = 9};
  expect_same_function(ops.self_attention(x, qkv, local_layout, make_dropout(0.25)),
                       compute_reference_attention(x, qkv, local_layout, mask),
                       {x, qkv.weight, qkv.bias});
}

TEST_P(Kernel, FeedForwardMatchesTheReferenceWithEachActivation) {
  const Tensor x = make_variable({70, 9}, 4);
  const Linear up = make_random_linear(9, 43);
  const Linear down = make_random_linear(43, 9);
  const auto expect_activation = [&](Activation activation, const at::Tensor& activated) {
    expect_same_function(ops.feed_forward(x, up, activation, down),
                         at::linear(activated, to_torch(down.weight)),
                         {x, up.weight, up.bias, down.weight});
  };
  expect_activation(Activation::kGelu, at::gelu(compute_reference_linear(x, up)));
  expect_activation(Activation::kTanhGelu, at::gelu(compute_reference_linear(x, up), "tanh"));
  expect_activation(Activation::kRelu, compute_reference_linear(x, up).relu());
  expect_activation(Activation::kSilu, at::silu(compute_reference_linear(x, up)));
}

TEST_P(Kernel, GluMatchesTheReferenceWithEachActivation) {
  const Tensor x = make_variable({70, 9}, 2);
  const Linear up = make_random_linear(9, 86);
  const auto expect_activation = [&](Activation activation, const auto& activate) {
    const Tensors halves = compute_reference_linear(x, up).chunk(2, 1);
    expect_same_function(ops.apply_glu(ops.apply_linear(x, up), activation),
                         activate(halves[0]).mul(halves[1]), {x, up.weight, up.bias});
    expect_same_function(ops.apply_activation(x, activation), activate(to_torch(x)), {x});
  };
  expect_activation(Activation::kGelu, [](const at::Tensor& in) { return at::gelu(in); });
  expect_activation(Activation::kTanhGelu,
                    [](const at::Tensor& in) { return at::gelu(in, "tanh"); });
  expect_activation(Activation::kRelu, [](const at::Tensor& in) { return in.relu(); });
  expect_activation(Activation::kSilu, [](const at::Tensor& in) { return at::silu(in); });
}

TEST_P(Kernel, PreNormBlockMatchesTheReference) {
  const Tensor x = make_variable({70, 43});
  const Linear linear = make_random_linear(43, 43);
  const kernels::LayerNorm norm{make_variable({43}), make_variable({43}), 1e-2};
  const auto run_block = [&](const kernels::Ops& backend) {
    return backend.add_residual(backend.matmul(backend.layer_norm(x, norm), linear), x);
  };
  const at::Tensor normalized =
      at::layer_norm(to_torch(x), {43}, to_torch(norm.weight), to_torch(norm.bias), norm.epsilon);
  const at::Tensor expected = at::linear(normalized, to_torch(linear.weight)).add(to_torch(x));
  EXPECT_LT(compute_error(run_block(kNativeOps), expected), 1e-5);
  expect_same_function(run_block(ops), expected, {x, linear.weight, norm.weight, norm.bias});
}

TEST_P(Kernel, AddNormMatchesTheReference) {
  for (const double rate : {0.0, 0.3}) {
    const Tensor x = make_variable({70, 9});
    const Tensor residual = make_variable({70, 43});
    const Linear linear = make_random_linear(9, 43);
    const kernels::LayerNorm norm{make_variable({43}), make_variable({43}), 1e-2};
    const at::Tensor sum = to_torch(residual).add(
        compute_reference_linear(x, linear).mul(make_mask({70, 43}, make_dropout(rate))));
    expect_same_function(
        ops.add_norm(ops.matmul(x, linear), linear.bias, make_dropout(rate), residual, norm),
        at::layer_norm(sum, {43}, to_torch(norm.weight), to_torch(norm.bias), norm.epsilon),
        {x, residual, linear.weight, linear.bias, norm.weight, norm.bias});
  }
}

// The references are the operators that a GPU runs.
TEST_P(Kernel, PoolingMatchesTheReference) {
  const kernels::Ops reference = make_aten_ops();
  const Tensor offsets = make_offsets({0, 1, 3, 7, 12, 40});
  const Tensor x = make_variable({40, 19});
  expect_same_function(ops.mean_pool(x, offsets), to_torch(reference.mean_pool(x, offsets)), {x});
  // With a bias of -4, Mish is largest at the lowest sum.
  for (const double bias : {0.0, -4.0}) {
    const Linear filters{make_variable({4 * 11, 19}, 0.1),
                         from_torch(at::randn({11}).add(bias).requires_grad_())};
    expect_same_function(ops.conv_max_pool(x, filters, offsets),
                         to_torch(reference.conv_max_pool(x, filters, offsets)),
                         {x, filters.weight, filters.bias});
  }
}

TEST_P(Kernel, DropoutMasksHaveTheirRateAndAreIndependent) {
  const auto find_dropped = [](const Dropout& dropout) {
    return make_mask({500, 400}, dropout).eq(0).to(at::kDouble);
  };
  const at::Tensor mask = find_dropped(make_dropout(0.1));
  EXPECT_NEAR(mask.mean().item<double>(), 0.1, 0.003);
  EXPECT_TRUE(mask.equal(find_dropped(make_dropout(0.1))));
  for (const at::Tensor& other :
       {find_dropped(make_dropout(0.1, 8)), find_dropped(make_dropout(0.1, 7, 4)), mask.roll(1, 0),
        mask.roll(1, 1)}) {
    EXPECT_NEAR(mask.mul(other).mean().item<double>(), 0.01, 0.001);
  }
}

TEST_P(Kernel, PackedMatmulDependsOnNeitherBatchNorThreadCount) {
  const int saved_thread_count = get_thread_count();
  for (const auto& [outputs, inputs] : {std::pair(320, 50), {320, 52}, {3, 52}, {139, 52}}) {
    Linear linear{from_torch(at::randn({outputs, inputs}))};
    pack_weight(linear);
    const Tensor x = from_torch(at::randn({23, inputs}));
    const Tensor expected = kNativeOps.matmul(x, linear);
    EXPECT_LT(compute_error(expected, to_torch(x).mm(to_torch(linear.weight).t())), 1e-5);
    for (int rows = 1; rows < 9; ++rows) {
      set_thread_count(1 + (rows % 3));
      EXPECT_TRUE(to_torch(kNativeOps.matmul(x.slice_rows(23 - rows, rows), linear))
                      .equal(to_torch(expected).slice(0, -rows)));
    }
  }
  set_thread_count(saved_thread_count);
}

TEST(ConvertToFloat32, MatchesLibTorchForEverySixteenBitValue) {
  const at::Tensor bits = at::ones({1 << 16}, at::kInt).cumsum(0).sub(1 << 15).to(at::kShort);
  for (const at::ScalarType type : {at::kHalf, at::kBFloat16}) {
    const at::Tensor values = bits.view(type);
    EXPECT_TRUE(to_torch(convert_to_float32(from_torch(values)))
                    .allclose(values.to(at::kFloat), 0, 0, /*equal_nan=*/true));
  }
}

}  // namespace
}  // namespace comity::torch_backend
