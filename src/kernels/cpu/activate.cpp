#include "kernels/cpu/activate.h"

#include <numbers>

#include "kernels/cpu/blocks.h"

// clang-format off
#include "kernels/cpu/targets.h"
#define HWY_TARGET_INCLUDE "kernels/cpu/activate.cpp"
#include <hwy/foreach_target.h>
#include "kernels/cpu/vectors-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace comity::kernels::cpu::HWY_NAMESPACE {
namespace {

/// Each activation is x * gate(x).
struct Gate {
  Vec value;
  Vec derivative;
};

constexpr float kNormalDensityPeak =
    std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>;

/// The normal distribution function, within 1e-7 (Abramowitz and Stegun, 26.2.17).
HWY_INLINE Gate compute_gelu_gate(Vec x) {
  const Vec density = broadcast(kNormalDensityPeak) * exp_nonpositive(broadcast(-0.5F) * x * x);
  const Vec t = broadcast(1) / hn::MulAdd(broadcast(0.2316419F), hn::Abs(x), broadcast(1));
  Vec series = hn::MulAdd(broadcast(1.330274429F), t, broadcast(-1.821255978F));
  series = hn::MulAdd(series, t, broadcast(1.781477937F));
  series = hn::MulAdd(series, t, broadcast(-0.356563782F));
  series = hn::MulAdd(series, t, broadcast(0.319381530F));
  const Vec tail = density * t * series;
  return {hn::IfNegativeThenElse(x, tail, broadcast(1) - tail), density};
}

HWY_INLINE Gate compute_sigmoid_gate(Vec x) {
  const Vec odds = exp_nonpositive(hn::Neg(hn::Abs(x)));
  const Vec larger = broadcast(1) / (broadcast(1) + odds);
  const Vec smaller = odds * larger;
  return {hn::IfNegativeThenElse(x, smaller, larger), larger * smaller};
}

/// (1 + tanh(u)) / 2 with u = sqrt(2 / pi) (x + 0.044715 x^3), which is the sigmoid of 2u.
HWY_INLINE Gate compute_tanh_gelu_gate(Vec x) {
  constexpr float kLinear = 4 * kNormalDensityPeak;
  constexpr float kCubic = 0.044715F * kLinear;
  const Gate gate =
      compute_sigmoid_gate(x * hn::MulAdd(broadcast(kCubic), x * x, broadcast(kLinear)));
  return {gate.value,
          gate.derivative * hn::MulAdd(broadcast(3 * kCubic), x * x, broadcast(kLinear))};
}

HWY_INLINE Gate compute_relu_gate(Vec x) {
  return {hn::IfThenElseZero(x > broadcast(0), broadcast(1)), broadcast(0)};
}

template <Gate (*kGate)(Vec)>
HWY_FLATTEN void apply_gate(ActivateForward params, Block block) {
  for (Index row = block.begin; row < block.end; ++row) {
    const Index start = row * params.width;
    for_each_vector(params.width, [&](auto lanes) HWY_ATTR {
      const Vec x = lanes.read(params.in + start) + lanes.read(params.bias);
      const Gate gate = kGate(x);
      lanes.write(params.out + start, x * gate.value);
      if (params.derivative != nullptr)
        lanes.write(params.derivative + start, hn::MulAdd(x, gate.derivative, gate.value));
    });
  }
}

void forward(const ActivateForward& params, Block block) {
  switch (params.activation) {
    case Activation::kGelu:
      return apply_gate<compute_gelu_gate>(params, block);
    case Activation::kTanhGelu:
      return apply_gate<compute_tanh_gelu_gate>(params, block);
    case Activation::kSilu:
      return apply_gate<compute_sigmoid_gate>(params, block);
    case Activation::kRelu:
      return apply_gate<compute_relu_gate>(params, block);
  }
}

template <Gate (*kGate)(Vec)>
HWY_FLATTEN void apply_glu_rows(GluPass params, Block block) {
  const Index width = params.width;
  for (Index row = block.begin; row < block.end; ++row) {
    const float* in = params.in + (2 * row * width);
    for_each_vector(width, [&](auto lanes) HWY_ATTR {
      const Vec x = lanes.read(in);
      const Vec factor = lanes.read(in + width);
      const Gate gate = kGate(x);
      if (params.d_out == nullptr) {
        lanes.write(params.result + (row * width), x * gate.value * factor);
        return;
      }
      const Vec d_out = lanes.read(params.d_out + (row * width));
      float* d_in = params.result + (2 * row * width);
      lanes.write(d_in, d_out * factor * hn::MulAdd(x, gate.derivative, gate.value));
      lanes.write(d_in + width, d_out * x * gate.value);
    });
  }
}

void run_glu_block(const GluPass& params, Block block) {
  switch (params.activation) {
    case Activation::kGelu:
      return apply_glu_rows<compute_gelu_gate>(params, block);
    case Activation::kTanhGelu:
      return apply_glu_rows<compute_tanh_gelu_gate>(params, block);
    case Activation::kSilu:
      return apply_glu_rows<compute_sigmoid_gate>(params, block);
    case Activation::kRelu:
      return apply_glu_rows<compute_relu_gate>(params, block);
  }
}

HWY_FLATTEN void backward(ActivateBackward params, Block block) {
  float* d_bias = params.d_bias + (block.index * params.width);
  for (Index row = block.begin; row < block.end; ++row) {
    const Index start = row * params.width;
    for_each_vector(params.width, [&](auto lanes) HWY_ATTR {
      const Vec d_in = lanes.read(params.d_out + start) * lanes.read(params.derivative + start);
      lanes.write(params.d_in + start, d_in);
      lanes.add(d_bias, d_in);
    });
  }
}

}  // namespace
}  // namespace comity::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace comity::kernels::cpu {

HWY_EXPORT(forward);
HWY_EXPORT(backward);
HWY_EXPORT(run_glu_block);

void activate(const ActivateForward& params) {
  for_each_block(params.rows, [&](Block block) { HWY_DYNAMIC_DISPATCH(forward)(params, block); });
}

void activate(const ActivateBackward& params) {
  for_each_block(params.rows, [&](Block block) { HWY_DYNAMIC_DISPATCH(backward)(params, block); });
}

void run_glu(const GluPass& params) {
  for_each_block(params.rows,
                 [&](Block block) { HWY_DYNAMIC_DISPATCH(run_glu_block)(params, block); });
}

}  // namespace comity::kernels::cpu
#endif
