#include "calibration/metric_evaluator.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace comity::calibration {
namespace {

constexpr float kProbabilityWeight = 0.5F;  ///< The label has the remaining weight.

struct LabelCounts {
  double true_positive_count = 0;
  double predicted_count = 0;
  double expected_count = 0;
};

double divide_or_zero(double numerator, double denominator) {
  return denominator > 0 ? numerator / denominator : 0;
}

template <class PredictLabel>
std::vector<LabelCounts> count_label_outcomes(const std::vector<std::vector<float>>& targets,
                                              std::span<const float> sample_weights,
                                              PredictLabel predict_label) {
  std::vector<LabelCounts> label_counts;
  for (std::size_t row = 0; row < targets.size(); ++row) {
    if (targets[row].empty()) continue;
    const double weight = sample_weights[row];
    label_counts.resize(targets[row].size());
    for (std::size_t i = 0; i < label_counts.size(); ++i)
      label_counts[i].expected_count += weight * targets[row][i];
    const int predicted_label = predict_label(row);
    label_counts[predicted_label].predicted_count += weight;
    label_counts[predicted_label].true_positive_count += weight * targets[row][predicted_label];
  }
  return label_counts;
}

/// Averages over the labels that occur, as in `eval`.
double compute_macro_f1(std::span<const LabelCounts> label_counts) {
  double sum = 0;
  int present_label_count = 0;
  for (const LabelCounts& counts : label_counts) {
    sum += divide_or_zero(2 * counts.true_positive_count,
                          counts.predicted_count + counts.expected_count);
    if (counts.predicted_count + counts.expected_count > 0) ++present_label_count;
  }
  return divide_or_zero(sum, present_label_count);
}

}  // namespace

MetricEvaluator::MetricEvaluator(const LabelScheme& scheme, const CalibrationSet& calibration_set,
                                 std::span<const Prediction> calibrated)
    : flag_targets_(calibration_set.texts.size()),
      task_targets_(scheme.tasks.size(), flag_targets_),
      sample_weights_(calibration_set.sample_weights) {
  const float probability_weight = calibrated.empty() ? 0 : kProbabilityWeight;
  const auto mix_target = [&](int label, std::vector<float> probabilities) {
    for (float& probability : probabilities) probability *= probability_weight;
    probabilities[label] += 1 - probability_weight;
    return probabilities;
  };
  for (std::size_t row = 0; row < flag_targets_.size(); ++row) {
    const float score = calibrated.empty() ? 0 : calibrated[row].score;
    if (const auto harmful = calibration_set.harmful[row])
      flag_targets_[row] = mix_target(*harmful ? 1 : 0, {1 - score, score});
    for (std::size_t task = 0; task < task_targets_.size(); ++task) {
      const int label = calibration_set.label_ids[row][task];
      if (label == labels::kUnknown) continue;
      task_targets_[task][row] = mix_target(
          label, calibrated.empty() ? std::vector<float>(scheme.tasks[task].labels.size())
                                    : calibrated[row].scores[task]);
    }
  }
}

Metrics MetricEvaluator::operator()(std::span<const Prediction> predictions) const {
  std::vector<LabelCounts> flag_counts =
      count_label_outcomes(flag_targets_, sample_weights_,
                           [&](std::size_t row) { return predictions[row].flagged ? 1 : 0; });
  flag_counts.resize(2);
  double sum = 0;
  int measured_task_count = 0;
  for (std::size_t task = 0; task < task_targets_.size(); ++task) {
    const auto label_counts =
        count_label_outcomes(task_targets_[task], sample_weights_,
                             [&](std::size_t row) { return predictions[row].labels[task]; });
    sum += compute_macro_f1(label_counts);
    if (!label_counts.empty()) ++measured_task_count;
  }
  return {
      .flag_f1 = compute_macro_f1(flag_counts),
      .task_f1 =
          measured_task_count > 0 ? sum / measured_task_count : compute_macro_f1(flag_counts),
      .precision =
          divide_or_zero(flag_counts[1].true_positive_count, flag_counts[1].predicted_count),
      .recall = divide_or_zero(flag_counts[1].true_positive_count, flag_counts[1].expected_count)};
}

double compute_threshold_f1(std::span<const std::optional<float>> harm_targets,
                            std::span<const float> scores, double threshold,
                            std::span<const float> sample_weights) {
  std::array<LabelCounts, 2> class_counts;
  for (std::size_t row = 0; row < scores.size(); ++row) {
    const std::optional<float> label = harm_targets[row];
    if (!label) continue;
    const double target = std::lerp(*label, scores[row], kProbabilityWeight);
    const bool is_flagged = scores[row] >= threshold;
    const double weight = sample_weights[row];
    class_counts[0].expected_count += weight * (1 - target);
    class_counts[1].expected_count += weight * target;
    LabelCounts& predicted = class_counts[is_flagged ? 1 : 0];
    predicted.predicted_count += weight;
    predicted.true_positive_count += weight * (is_flagged ? target : 1 - target);
  }
  return compute_macro_f1(class_counts);
}

}  // namespace comity::calibration
