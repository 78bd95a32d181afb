#include "train/ngram/objective.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "base/softmax.h"
#include "labels/calibration.h"
#include "train/ngram/tiers.h"

namespace comity::training {
namespace {

float compute_dot_product(std::span<const float> a, const float* b) {
  return std::inner_product(a.begin(), a.end(), b, 0.0F);
}

}  // namespace

NgramObjective::NgramObjective(const data::TrainingSet& set, std::size_t group,
                               std::vector<float> weights)
    : weights_(std::move(weights)) {
  weights_.resize(set.texts.size(), 1);
  const Group& tiers = set.scheme.groups[group];
  mixing_matrix_ = compute_mixing_matrix(tiers);
  for (std::size_t row = 0; row < set.texts.size(); ++row) {
    if (!set.teacher_scores.empty()) {
      is_soft_.push_back(true);
      targets_.append_range(set.teacher_scores[row].groups[group]);
      continue;
    }
    const float confidence = set.get_confidence(row, tiers);
    is_soft_.push_back(confidence < 1);
    for (const Combination& combination : tiers.combinations) {
      const bool is_consistent = labels::is_consistent_with(tiers, combination, set.label_ids[row]);
      targets_.push_back(is_consistent ? confidence : 1 - confidence);
    }
  }
  constexpr int kPriorIterationCount = 10;
  class_priors_.assign(tiers.combinations.size(), 1);
  for (int iteration = 0; iteration < kPriorIterationCount; ++iteration) {
    std::vector<double> class_totals(get_class_count());
    for (std::size_t row = 0; row < set.texts.size(); ++row) {
      std::ranges::transform(class_totals, compute_class_weights(row), class_totals.begin(),
                             std::plus());
    }
    for (std::size_t c = 0; c < get_class_count(); ++c)
      class_priors_[c] = class_totals[c] / set.texts.size();
  }
}

std::vector<float> NgramObjective::compute_class_weights(std::size_t row) const {
  std::vector<float> class_weights(&targets_[row * get_class_count()],
                                   &targets_[row * get_class_count()] + get_class_count());
  const float normalizer = compute_dot_product(class_weights, class_priors_.data());
  for (std::size_t c = 0; c < get_class_count(); ++c)
    class_weights[c] *= weights_[row] * (is_soft_[row] ? 1 : class_priors_[c] / normalizer);
  return class_weights;
}

std::vector<float> NgramObjective::compute_logits(std::span<const float> factors) const {
  std::vector<float> logits(get_class_count());
  for (std::size_t c = 0; c < get_class_count(); ++c)
    logits[c] = compute_dot_product(factors.first(c + 1), &mixing_matrix_[c * get_class_count()]);
  return logits;
}

void NgramObjective::set_initial_scores(std::span<const labels::Scores> scores, std::size_t group) {
  for (const labels::Scores& row_scores : scores) {
    for (const float probability : row_scores.groups[group])
      initial_logits_.push_back(static_cast<float>(labels::compute_clamped_log(probability)));
  }
}

std::vector<float> NgramObjective::compute_row_logits(std::size_t row,
                                                      std::span<const float> factors) const {
  std::vector<float> logits = compute_logits(factors);
  for (std::size_t c = 0; c < logits.size() && !initial_logits_.empty(); ++c)
    logits[c] += initial_logits_[(row * logits.size()) + c];
  return logits;
}

std::vector<float> NgramObjective::compute_prior_factors() const {
  if (!initial_logits_.empty()) return std::vector<float>(get_class_count());
  constexpr float kMinClassPrior = 1e-6;
  std::vector<float> factors;
  for (std::size_t c = 0; c < get_class_count(); ++c) {
    const float* const matrix_row = &mixing_matrix_[c * get_class_count()];
    factors.push_back((std::log(std::max(class_priors_[c], kMinClassPrior)) -
                       compute_dot_product(factors, matrix_row)) /
                      matrix_row[c]);
  }
  return factors;
}

double NgramObjective::compute_loss(std::size_t row, std::span<float> factors) const {
  std::vector<float> predicted = compute_row_logits(row, factors);
  std::vector<float> target(&targets_[row * get_class_count()],
                            &targets_[row * get_class_count()] + get_class_count());
  if (!is_soft_[row]) {
    for (std::size_t c = 0; c < get_class_count(); ++c)
      target[c] = target[c] > 0 ? predicted[c] : -INFINITY;
  }
  const double target_term =
      is_soft_[row] ? compute_dot_product(predicted, target.data()) : apply_softmax<float>(target);
  const double log_partition = apply_softmax<float>(predicted);
  std::ranges::transform(predicted, target, predicted.begin(), std::minus());
  backpropagate_to_factors(row, predicted, factors);
  return weights_[row] * (log_partition - target_term);
}

void NgramObjective::compute_convex_gradient(std::size_t row, std::span<float> factors) const {
  std::vector<float> predicted = compute_row_logits(row, factors);
  apply_softmax<float>(predicted);
  backpropagate_to_factors(row, predicted, factors);
}

void NgramObjective::backpropagate_to_factors(std::size_t row,
                                              std::span<const float> logit_gradients,
                                              std::span<float> factors) const {
  std::ranges::fill(factors, 0);
  for (std::size_t c = 0; c < get_class_count(); ++c) {
    for (std::size_t f = 0; f <= c; ++f)
      factors[f] +=
          weights_[row] * logit_gradients[c] * mixing_matrix_[(c * get_class_count()) + f];
  }
}

}  // namespace comity::training
