#include "calibration/policy_thresholds.h"

#include <algorithm>
#include <charconv>
#include <format>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "base/strings.h"
#include "calibration/targets.h"
#include "comity/error.h"

namespace comity::calibration {
namespace {

/// Rounds `threshold` to the fewest digits, from 3, that select the same `scores`.
double round_policy_threshold(double threshold, std::span<const float> scores) {
  const double fraction = compute_flagged_fraction(scores, threshold);
  for (int digit_count = 3; digit_count < std::numeric_limits<double>::digits10; ++digit_count) {
    const std::string text = std::format("{:.{}g}", threshold, digit_count);
    double rounded = 0;
    std::from_chars(text.data(), text.data() + text.size(), rounded);
    if (compute_flagged_fraction(scores, rounded) == fraction) return rounded;
  }
  return threshold;
}

}  // namespace

void validate_policy_targets(const CalibratePolicyOptions& options) {
  if (!options.remove_precision && !options.review_recall && !options.review_budget) {
    throw InputError(
        "A policy requires a target: --remove-precision, --review-recall or --review-budget.");
  }
  if (options.review_recall && options.review_budget)
    throw InputError("--review-recall cannot be combined with --review-budget.");
  if (options.review_budget.has_value() != options.daily_post_count.has_value())
    throw InputError("--review-budget and --daily-posts must be given together.");
  const auto check_fraction = [](std::string_view name, std::optional<double> value) {
    if (!value || (*value > 0 && *value <= 1)) return;
    throw InputError(std::format(
        "{} is {}, but must be a fraction above 0 and at most 1, such as 0.9.", name, *value));
  };
  check_fraction("--remove-precision", options.remove_precision);
  check_fraction("--review-recall", options.review_recall);
  const std::int64_t budget = options.review_budget.value_or(1);
  const std::int64_t daily_post_count = options.daily_post_count.value_or(1);
  if (budget < 1 || budget > daily_post_count) {
    throw InputError(std::format("--review-budget is {}, but must be from 1 to --daily-posts, {}.",
                                 budget, daily_post_count));
  }
}

CalibratePolicyResult select_policy_thresholds(const CalibratePolicyOptions& options,
                                               std::span<const float> scores,
                                               const HarmLabels& harmful) {
  CalibratePolicyResult result;
  const auto accept_threshold = [&](const TargetThreshold& threshold) {
    result.is_target_guaranteed &= threshold.is_confident;
    return round_policy_threshold(threshold.value, scores);
  };
  const std::vector<float> sample_weights(scores.size(), 1);
  std::vector<std::string> targets;
  double removed_fraction = 0;
  if (options.remove_precision) {
    const double threshold = accept_threshold(find_target_threshold(
        CalibrationGoal::kPrecision, *options.remove_precision, scores, harmful, sample_weights));
    result.remove_threshold = threshold;
    removed_fraction = compute_flagged_fraction(scores, threshold);
    targets.push_back(std::format("--remove-precision {}", *options.remove_precision));
  }
  if (options.review_recall) {
    result.review_threshold = accept_threshold(find_target_threshold(
        CalibrationGoal::kRecall, *options.review_recall, scores, harmful, sample_weights));
    targets.push_back(std::format("--review-recall {}", *options.review_recall));
  } else if (options.review_budget && options.daily_post_count) {
    const double fraction = static_cast<double>(*options.review_budget) /
                            static_cast<double>(*options.daily_post_count);
    // Removed posts take none of the budget.
    TargetThreshold threshold = find_fraction_threshold(std::min(1.0, removed_fraction + fraction),
                                                        {scores.begin(), scores.end()});
    threshold.is_confident =
        find_fraction_threshold(fraction, {scores.begin(), scores.end()}).is_confident;
    result.review_threshold = accept_threshold(threshold);
    targets.push_back(std::format("--review-budget {} --daily-posts {}", *options.review_budget,
                                  *options.daily_post_count));
  }
  std::vector<std::string> entries;
  if (result.review_threshold) {
    const double threshold =
        std::min(*result.review_threshold, result.remove_threshold.value_or(1));
    result.review_threshold = threshold;
    entries.push_back(std::format("review = {}", threshold));
  }
  if (result.remove_threshold)
    entries.push_back(std::format("remove = {}", *result.remove_threshold));
  result.toml = std::format("# Calibrated on {} with {}\n[thresholds]\nscore = {{ {} }}\n",
                            format_count(scores.size(), "post"), join(targets, " "), join(entries));
  return result;
}

}  // namespace comity::calibration
