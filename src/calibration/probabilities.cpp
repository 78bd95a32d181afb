#include "calibration/probabilities.h"

#include <algorithm>
#include <utility>

#include "calibration/temperature_scaling.h"

namespace comity::calibration {
namespace {

/// Appends one group's calibration to `fitted`, and adds its loss.
void fit_group(std::span<const ScalingRow> rows, std::size_t class_count,
               FittedProbabilities& fitted) {
  auto [calibration, loss] = fit_temperature_scaling(rows, class_count);
  fitted.calibration.push_back(std::move(calibration));
  fitted.loss += loss;
}

std::vector<float> compute_log_probabilities(const std::vector<float>& probabilities) {
  std::vector<float> log_probabilities(probabilities.size());
  std::ranges::transform(probabilities, log_probabilities.begin(), labels::compute_clamped_log);
  return log_probabilities;
}

}  // namespace

FittedProbabilities fit_probabilities(const LabelScheme& scheme,
                                      std::span<const labels::Scores> scores,
                                      const CalibrationSet& calibration_set) {
  FittedProbabilities fitted;
  for (std::size_t g = 0; g < scheme.groups.size(); ++g) {
    const Group& group = scheme.groups[g];
    std::vector<ScalingRow> rows;
    for (std::size_t i = 0; i < scores.size(); ++i) {
      // With several groups, an overall harmful label does not identify the harmful group.
      const bool is_harm_known =
          scheme.groups.size() == 1 && calibration_set.harmful[i].has_value();
      const bool harmful = calibration_set.harmful[i].value_or(false);
      ScalingRow row{.log_probabilities = compute_log_probabilities(scores[i].groups[g]),
                     .sample_weight = calibration_set.sample_weights[i]};
      for (const Combination& combination : group.combinations) {
        const bool is_consistent =
            labels::is_consistent_with(group, combination, calibration_set.label_ids[i]) &&
            (!is_harm_known || harmful == labels::is_harmful(scheme, group, combination));
        row.weights.push_back(is_consistent ? 1 : 0);
      }
      const auto [min_weight, max_weight] = std::ranges::minmax(row.weights);
      if (min_weight < max_weight) rows.push_back(std::move(row));
    }
    fit_group(rows, group.combinations.size(), fitted);
  }
  return fitted;
}

labels::Calibration compose_calibrations(const labels::Calibration& first,
                                         labels::Calibration second) {
  for (std::size_t g = 0; g < first.size(); ++g) {
    auto& [temperature, biases] = second[g];
    for (std::size_t c = 0; c < biases.size(); ++c) biases[c] += first[g].biases[c] / temperature;
    temperature *= first[g].temperature;
  }
  return second;
}

labels::Calibration match_probabilities(const LabelScheme& scheme,
                                        std::span<const labels::Scores> scores,
                                        std::span<const labels::Scores> teacher_scores) {
  FittedProbabilities fitted;
  for (std::size_t g = 0; g < scheme.groups.size(); ++g) {
    std::vector<ScalingRow> rows;
    rows.reserve(scores.size());
    for (std::size_t i = 0; i < scores.size(); ++i) {
      rows.push_back(
          {compute_log_probabilities(scores[i].groups[g]), teacher_scores[i].groups[g], true});
    }
    fit_group(rows, scheme.groups[g].combinations.size(), fitted);
  }
  return fitted.calibration;
}

}  // namespace comity::calibration
