#include "calibration/targets.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <utility>

#include "comity/error.h"
#include "eval/intervals.h"

namespace comity::calibration {
namespace {

constexpr double kOneSided95ZScore = 1.645;

/// A positive threshold above `low` and at most `high`.
double compute_midpoint(double high, double low) { return std::max((high + low) / 2, 1e-30); }

/// The counts at one threshold.
struct OperatingPoint {
  double threshold;
  double flagged_weight;
  double true_positive_weight;
  double true_positive_count;
};

/// In descending order of threshold. A row of the largest weight counts as 1, so no count exceeds
/// the effective sample size.
std::vector<OperatingPoint> compute_operating_points(std::span<const float> scores,
                                                     std::span<const std::optional<bool>> harmful,
                                                     std::span<const float> sample_weights) {
  std::vector<std::size_t> rows;
  double max_weight = 0;
  for (std::size_t row = 0; row < scores.size(); ++row) {
    if (!harmful[row].has_value() || scores[row] <= 0) continue;
    rows.push_back(row);
    max_weight = std::max<double>(max_weight, sample_weights[row]);
  }
  std::ranges::stable_sort(rows, std::greater(), [&](std::size_t row) { return scores[row]; });
  std::vector<OperatingPoint> points;
  OperatingPoint point{};
  for (std::size_t rank = 0; rank < rows.size(); ++rank) {
    const std::size_t row = rows[rank];
    point.flagged_weight += sample_weights[row] / max_weight;
    if (harmful[row] == true) {
      point.true_positive_weight += sample_weights[row] / max_weight;
      point.true_positive_count += 1;
    }
    const float next_score = rank + 1 < rows.size() ? scores[rows[rank + 1]] : 0;
    if (next_score == scores[row]) continue;
    point.threshold = compute_midpoint(scores[row], next_score);
    points.push_back(point);
  }
  return points;
}

}  // namespace

std::vector<eval::ThresholdCounts> rank_labelled_rows(
    std::span<const float> scores, std::span<const std::optional<bool>> harmful) {
  std::vector<eval::ScoredLabel> scored_labels;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (const auto is_harmful = harmful[i]) scored_labels.emplace_back(scores[i], *is_harmful);
  }
  return eval::count_by_threshold(std::move(scored_labels));
}

TargetThreshold find_target_threshold(CalibrationGoal goal, double target,
                                      std::span<const float> scores,
                                      std::span<const std::optional<bool>> harmful,
                                      std::span<const float> sample_weights) {
  std::vector<OperatingPoint> points = compute_operating_points(scores, harmful, sample_weights);
  const double harmful_count = std::ranges::count(harmful, true);
  const bool is_recall_target = goal == CalibrationGoal::kRecall;
  if (!is_recall_target) std::ranges::reverse(points);
  double best_lower_bound = 0;
  for (const double z : {kOneSided95ZScore, 0.0}) {
    for (const OperatingPoint& point : points) {
      const double lower_bound =
          is_recall_target
              ? eval::compute_wilson_interval(point.true_positive_count, harmful_count, z).low
              : eval::compute_wilson_interval(point.true_positive_weight, point.flagged_weight, z)
                    .low;
      if (lower_bound >= target) return {point.threshold, z > 0};
      best_lower_bound = std::max(best_lower_bound, lower_bound);
    }
  }
  throw InputError(std::format(
      "No threshold reaches a {} of {} on these posts; the maximum is {:.3f}. Lower the target.",
      is_recall_target ? "recall" : "precision", target, best_lower_bound));
}

TargetThreshold find_fraction_threshold(double fraction, std::vector<float> scores) {
  std::ranges::sort(scores, std::greater());
  const double expected_count = fraction * scores.size();
  const float max_unflagged_score =
      scores[std::min<std::size_t>(expected_count + 1e-9, scores.size() - 1)];
  const auto first_unflagged = std::ranges::find(scores, max_unflagged_score);
  return {compute_midpoint(first_unflagged == scores.begin() ? 1 : *std::prev(first_unflagged),
                           max_unflagged_score),
          4 * kOneSided95ZScore * std::sqrt(expected_count * (1 - fraction)) < expected_count};
}

}  // namespace comity::calibration
