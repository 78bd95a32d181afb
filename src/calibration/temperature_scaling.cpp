#include "calibration/temperature_scaling.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <valarray>

#include "base/softmax.h"

namespace comity::calibration {
namespace {

/// A bias per class, and then the inverse of the temperature.
using ScalingVector = std::valarray<double>;

ScalingVector make_prior_precisions(std::size_t class_count) {
  constexpr double kBiasPrecision = 0.1;
  constexpr double kTemperaturePrecision = 0.5;
  ScalingVector precisions(kBiasPrecision, class_count + 1);
  precisions[class_count] = kTemperaturePrecision;
  return precisions;
}

/// The loss and its derivatives at one point.
struct ScalingLoss {
  double value = 0;
  ScalingVector gradient;
  ScalingVector hessian_diagonal;
  std::vector<float> probabilities;  ///< [row][class]; they determine the Hessian.
};

ScalingLoss evaluate_scaling(const ScalingVector& parameters, std::span<const ScalingRow> rows) {
  const std::size_t temperature_index = parameters.size() - 1;
  const ScalingVector precisions = make_prior_precisions(temperature_index);
  ScalingVector change = parameters;
  change[temperature_index] -= 1;
  ScalingLoss loss{(precisions * change * change).sum() / 2, precisions * change, precisions};
  loss.probabilities.reserve(rows.size() * temperature_index);
  std::vector<double> p(temperature_index);
  for (const ScalingRow& row : rows) {
    for (std::size_t c = 0; c < temperature_index; ++c)
      p[c] = (parameters[temperature_index] * row.log_probabilities[c]) + parameters[c];
    apply_softmax<double>(p);
    for (double& probability : p) probability = std::max(probability, 1e-300);
    loss.probabilities.append_range(p);
    const double likelihood = std::inner_product(p.begin(), p.end(), row.weights.begin(), 0.0);
    const double mean_log =
        std::inner_product(p.begin(), p.end(), row.log_probabilities.begin(), 0.0);
    const double sample_weight = row.sample_weight;
    if (!row.is_distribution) loss.value -= sample_weight * std::log(likelihood);
    for (std::size_t c = 0; c < temperature_index; ++c) {
      if (row.is_distribution) loss.value -= sample_weight * row.weights[c] * std::log(p[c]);
      const double error = p[c] - (row.weights[c] * (row.is_distribution ? 1 : p[c] / likelihood));
      const double deviation = row.log_probabilities[c] - mean_log;
      loss.gradient[c] += sample_weight * error;
      loss.gradient[temperature_index] += sample_weight * error * row.log_probabilities[c];
      loss.hessian_diagonal[c] += sample_weight * p[c] * (1 - p[c]);
      loss.hessian_diagonal[temperature_index] += sample_weight * p[c] * deviation * deviation;
    }
  }
  return loss;
}

/// The product of `direction` with the Gauss-Newton Hessian, which is positive definite.
ScalingVector multiply_by_hessian(const ScalingLoss& loss, std::span<const ScalingRow> rows,
                                  const ScalingVector& direction) {
  const std::size_t temperature_index = direction.size() - 1;
  ScalingVector product = make_prior_precisions(temperature_index) * direction;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::span p =
        std::span(loss.probabilities).subspan(i * temperature_index, temperature_index);
    const auto compute_logit_change = [&](std::size_t c) {
      return direction[c] + (direction[temperature_index] * rows[i].log_probabilities[c]);
    };
    double weighted_sum = 0;
    double total = 0;  // Not exactly 1, since `p` is rounded.
    for (std::size_t c = 0; c < temperature_index; ++c) {
      weighted_sum += p[c] * compute_logit_change(c);
      total += p[c];
    }
    const double mean = weighted_sum / total;
    for (std::size_t c = 0; c < temperature_index; ++c) {
      const double term = rows[i].sample_weight * p[c] * (compute_logit_change(c) - mean);
      product[c] += term;
      product[temperature_index] += term * rows[i].log_probabilities[c];
    }
  }
  return product;
}

/// Solves `Hessian * step = -gradient` by conjugate gradients with a Jacobi preconditioner.
ScalingVector solve_newton_step(const ScalingLoss& loss, std::span<const ScalingRow> rows,
                                bool is_temperature_fixed) {
  constexpr int kMaxIterations = 30;
  constexpr double kSquaredTolerance = 1e-10;
  ScalingVector preconditioner = 1.0 / loss.hessian_diagonal;
  if (is_temperature_fixed) preconditioner[preconditioner.size() - 1] = 0;
  ScalingVector step(loss.gradient.size());
  ScalingVector residual = -loss.gradient;
  ScalingVector direction = preconditioner * residual;
  double squared_norm = (residual * direction).sum();
  const double tolerance = kSquaredTolerance * squared_norm;
  for (int iteration = 0; iteration < kMaxIterations && squared_norm > tolerance; ++iteration) {
    const ScalingVector product = multiply_by_hessian(loss, rows, direction);
    const double step_size = squared_norm / (direction * product).sum();
    step += step_size * direction;
    residual -= step_size * product;
    const double previous_squared_norm =
        std::exchange(squared_norm, (preconditioner * residual * residual).sum());
    direction *= squared_norm / previous_squared_norm;
    direction += preconditioner * residual;
  }
  return step;
}

}  // namespace

FittedScaling fit_temperature_scaling(std::span<const ScalingRow> rows, std::size_t class_count) {
  constexpr int kMaxEvaluations = 100;
  constexpr double kMinGain = 1e-5;
  constexpr double kMinInverseTemperature = 0.02;  // A negative one would invert the model.
  ScalingVector parameters(class_count + 1);
  parameters[class_count] = 1;
  ScalingLoss loss = evaluate_scaling(parameters, rows);
  ScalingVector step = solve_newton_step(loss, rows, /*is_temperature_fixed=*/false);
  for (int evaluation = 0; evaluation < kMaxEvaluations; ++evaluation) {
    ScalingVector candidate = parameters + step;
    candidate[class_count] = std::max(candidate[class_count], kMinInverseTemperature);
    ScalingLoss candidate_loss = evaluate_scaling(candidate, rows);
    const double gain = loss.value - candidate_loss.value;
    if (std::abs(gain) < kMinGain) break;
    step /= 2.0;
    if (gain < 0) continue;
    parameters = std::move(candidate);
    loss = std::move(candidate_loss);
    // At its bound the temperature must stay out of the step, or the biases would compensate for a
    // change that is then clipped.
    step = solve_newton_step(
        loss, rows,
        parameters[class_count] == kMinInverseTemperature && loss.gradient[class_count] > 0);
  }
  return {{1 / parameters[class_count], {std::begin(parameters), std::end(parameters) - 1}},
          loss.value};
}

}  // namespace comity::calibration
