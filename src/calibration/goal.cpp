#include "calibration/goal.h"

#include <algorithm>
#include <format>

#include "base/strings.h"
#include "calibration/targets.h"
#include "calibration/thresholds.h"

namespace comity::calibration {
namespace {

/// `calibration_set.harmful` without the partly labelled rows. Their class is known only if they
/// are harmful, which would overstate precision.
HarmLabels select_fully_labelled(const CalibrationSet& calibration_set) {
  HarmLabels harmful = calibration_set.harmful;
  if (calibration_set.has_overall_label) return harmful;
  for (const std::size_t g : find_labelled_groups(calibration_set)) {
    for (std::size_t row = 0; row < harmful.size(); ++row) {
      if (!calibration_set.group_harmful[g][row].has_value()) harmful[row].reset();
    }
  }
  return harmful;
}

/// Throws `InputError` if the group has too few rows of a class, or cannot reach the target.
TargetThreshold find_group_target_threshold(std::span<const float> scores,
                                            const HarmLabels& harmful,
                                            std::span<const float> sample_weights,
                                            const CalibrateOptions& options) {
  if (!has_both_classes(harmful, kMinRowsPerClass)) {
    throw InputError(std::format("A target requires at least {} harmful and {} harmless rows.",
                                 kMinRowsPerClass, kMinRowsPerClass));
  }
  return find_target_threshold(options.goal, options.target, scores, harmful, sample_weights);
}

}  // namespace

std::vector<std::size_t> find_labelled_groups(const CalibrationSet& calibration_set) {
  std::vector<std::size_t> groups;
  for (std::size_t g = 0; g < calibration_set.group_harmful.size(); ++g) {
    const auto is_known = [](std::optional<bool> harmful) { return harmful.has_value(); };
    if (std::ranges::any_of(calibration_set.group_harmful[g], is_known)) groups.push_back(g);
  }
  return groups;
}

bool can_fit_flag_threshold(const model::Model& model, std::span<const labels::Scores> scores,
                            const CalibrationSet& calibration_set, CalibrationGoal goal) {
  constexpr double kMinCoveredFraction = 0.95;
  if (goal != CalibrationGoal::kBestF1 &&
      !has_both_classes(select_fully_labelled(calibration_set), kMinRowsPerClass))
    return false;
  const std::vector<std::size_t> groups = find_labelled_groups(calibration_set);
  if (calibration_set.has_overall_label || groups.size() == calibration_set.group_harmful.size())
    return true;

  // A model that flags fewer rows than are harmful is checked on its highest scores.
  const std::vector<float> harm_scores = compute_harm_scores(model, scores);
  const double harmful_fraction =
      static_cast<double>(calibration_set.count_rows(true)) / harm_scores.size();
  const double cutoff =
      std::min(model.rule.threshold, find_fraction_threshold(harmful_fraction, harm_scores).value);
  std::size_t flagged_count = 0;
  std::size_t covered_count = 0;
  for (std::size_t row = 0; row < harm_scores.size(); ++row) {
    if (harm_scores[row] < cutoff) continue;
    ++flagged_count;
    const auto determines_score = [&](std::size_t g) {
      return labels::compute_harm_probability(model.scheme, scores[row], g) == harm_scores[row];
    };
    if (std::ranges::any_of(groups, determines_score)) ++covered_count;
  }
  return flagged_count > 0 && covered_count >= kMinCoveredFraction * flagged_count;
}

GoalOutcome apply_goal(model::Model& model, std::span<const labels::Scores> scores,
                       const CalibrationSet& calibration_set, const CalibrateOptions& options,
                       bool sets_flag_threshold) {
  GoalOutcome outcome;
  std::vector<std::string> failures;
  const std::vector<std::size_t> groups = find_labelled_groups(calibration_set);
  for (const std::size_t g : groups) {
    pin_group_thresholds(model);
    tune_group_threshold(model, scores, calibration_set, g);
    if (options.goal == CalibrationGoal::kBestF1) continue;
    try {
      const TargetThreshold threshold = find_group_target_threshold(
          compute_group_scores(model, scores, g), calibration_set.group_harmful[g],
          calibration_set.sample_weights, options);
      model.rule.group_thresholds[g] = threshold.value;
      outcome.is_confident &= threshold.is_confident;
    } catch (const InputError& error) {
      const std::string& task = model.scheme.tasks[model.scheme.groups[g].tasks.front()].name;
      failures.push_back(std::format("Task {}: {}", task, error.what()));
      outcome.warnings.push_back(failures.back() + " The target is not applied to this task.");
    }
  }
  if (!sets_flag_threshold) {
    if (failures.size() == groups.size()) throw InputError(join(failures, " "));
  } else if (options.goal == CalibrationGoal::kBestF1) {
    tune_flag_threshold(model, scores, calibration_set);
  } else {
    const TargetThreshold threshold = find_target_threshold(
        options.goal, options.target, compute_harm_scores(model, scores),
        select_fully_labelled(calibration_set), calibration_set.sample_weights);
    model.rule.threshold = threshold.value;
    outcome.is_confident = threshold.is_confident;
  }
  return outcome;
}

}  // namespace comity::calibration
