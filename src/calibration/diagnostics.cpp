#include "calibration/diagnostics.h"

#include <algorithm>
#include <ranges>

#include "calibration/goal.h"
#include "calibration/targets.h"
#include "eval/chance.h"
#include "eval/intervals.h"
#include "eval/metrics.h"

namespace comity::calibration {
namespace {

bool has_auc_above_chance(std::span<const float> scores, const HarmLabels& harmful) {
  const std::vector<eval::ThresholdCounts> threshold_counts = rank_labelled_rows(scores, harmful);
  const auto auc = eval::compute_roc_auc(threshold_counts);
  return auc && eval::compute_auc_interval(threshold_counts, *auc).low > 0.5;
}

}  // namespace

bool ranks_above_chance(const model::Model& model, std::span<const labels::Scores> scores,
                        const CalibrationSet& calibration_set) {
  return has_auc_above_chance(compute_harm_scores(model, scores), calibration_set.harmful) ||
         std::ranges::any_of(find_labelled_groups(calibration_set), [&](std::size_t g) {
           return has_auc_above_chance(compute_group_scores(model, scores, g),
                                       calibration_set.group_harmful[g]);
         });
}

std::vector<CalibratedTask> measure_calibrated_tasks(const model::Model& model,
                                                     std::span<const labels::Scores> scores,
                                                     const CalibrationSet& calibration_set) {
  std::vector<CalibratedTask> tasks;
  for (const std::size_t g : find_labelled_groups(calibration_set)) {
    const double threshold = model.rule.get_group_threshold(g);
    double harmful_weight = 0;
    double flagged_weight = 0;
    double true_positive_weight = 0;
    for (std::size_t row = 0; row < scores.size(); ++row) {
      const auto harmful = calibration_set.group_harmful[g][row];
      if (!harmful.has_value()) continue;
      const double weight = calibration_set.sample_weights[row];
      if (*harmful) harmful_weight += weight;
      if (labels::compute_harm_probability(model.scheme, scores[row], g) < threshold) continue;
      flagged_weight += weight;
      if (*harmful) true_positive_weight += weight;
    }
    tasks.push_back({.name = model.scheme.tasks[model.scheme.groups[g].tasks.front()].name,
                     .threshold = threshold,
                     .precision = flagged_weight > 0 ? true_positive_weight / flagged_weight : 0,
                     .recall = harmful_weight > 0 ? true_positive_weight / harmful_weight : 0});
  }
  return tasks;
}

std::vector<std::string> find_remaining_unlearned_tasks(const model::Model& model,
                                                        std::span<const Prediction> predictions,
                                                        const CalibrationSet& calibration_set) {
  std::vector<std::string> names = make_classifier(model).get_unlearned_tasks();
  for (const Group& group : model.scheme.groups) {
    const std::size_t task = group.tasks.front();
    const data::GoldColumn column = data::make_gold_column(model.scheme, task);
    if (!std::ranges::contains(names, column.name)) continue;
    std::vector<int> expected;
    std::vector<int> predicted;
    for (const auto& [label_ids, prediction] :
         std::views::zip(calibration_set.label_ids, predictions)) {
      expected.push_back(label_ids[task]);
      predicted.push_back(prediction.labels[task]);
    }
    const auto p_value = eval::compute_chance_p_value(
        eval::compute_task_metrics(column.name, column.labels, expected, predicted));
    if (p_value.value_or(1) < eval::kSignificanceLevel) std::erase(names, column.name);
  }
  return names;
}

}  // namespace comity::calibration
