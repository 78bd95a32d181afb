#include <map>
#include <utility>

#include "eval/analysis/analysis_format.h"
#include "eval/analysis/policy_metrics.h"
#include "eval/evaluate.h"
#include "eval/formatting.h"
#include "eval/intervals.h"
#include "eval/report.h"
#include "eval/slice_metrics.h"
#include "labels/scheme.h"
#include "text/tokenizing/unicode.h"

namespace comity::eval {
namespace {

const std::string& get_row_file_name(const data::EvaluationSet& gold, std::size_t row) {
  auto file = gold.files.begin();
  for (; row >= file->second; ++file) row -= file->second;
  return file->first;
}

Json post_to_json(const ScoredDataset& dataset, std::size_t row, PostDetail post_detail) {
  constexpr std::size_t kMaxShownCharacters = 2000;
  const data::EvaluationSet& gold = dataset.gold;
  const Prediction& prediction = dataset.predictions[row];
  Json json{
      {"id", gold.ids[row]},
      {"harmful",
       dataset.harm_labels[row] == labels::kUnknown ? Json() : Json(dataset.harm_labels[row] == 1)},
      {"flagged", prediction.flagged},
      {"score", prediction.score}};
  if (gold.files.size() > 1) json["file"] = get_row_file_name(gold, row);
  if (post_detail == PostDetail::kIdOnly) return json;

  const text::Chars characters = text::from_utf8(gold.texts[row]);
  json["text"] = text::to_utf8(characters.substr(0, kMaxShownCharacters)) +
                 (characters.size() > kMaxShownCharacters ? " […]" : "");
  json["labels"] = Json::array();
  for (const data::GoldColumn& column : gold.columns) {
    if (column.values[row] == labels::kUnknown) continue;
    json["labels"].push_back({{"task", column.name},
                              {"right", column.labels[column.values[row]]},
                              {"given", column.labels[get_predicted_label(column, prediction)]}});
  }
  return json;
}

Json errors_to_json(const ScoredDataset& dataset, int harm_label, PostDetail post_detail) {
  Json json = Json::array();
  for (const std::size_t row : find_most_confident_errors(dataset, harm_label))
    json.push_back(post_to_json(dataset, row, post_detail));
  return json;
}

Json task_comparison_to_json(const TaskComparison& task_comparison) {
  const auto difference_to_json = [](const MetricDifference& difference) {
    return Json{{"value", difference.value},
                {"low", difference.interval.low},
                {"high", difference.interval.high}};
  };
  Json json{{"macro_f1", task_comparison.baseline.macro_f1},
            {"accuracy", task_comparison.baseline.accuracy},
            {"difference",
             {{"macro_f1", difference_to_json(task_comparison.macro_f1)},
              {"accuracy", difference_to_json(task_comparison.accuracy)}}}};
  for (const LabelMetrics& label : task_comparison.baseline.labels)
    json["f1"][label.name] = label.f1;
  return json;
}

Json comparison_to_json(const ScoredDataset& dataset, const ModelComparison& comparison,
                        PostDetail post_detail) {
  constexpr int kMaxShownPerCategory = 5;
  Json json{{"tasks", Json::object()}};
  for (const TaskComparison& task : comparison.tasks)
    json["tasks"][task.baseline.name] = task_comparison_to_json(task);
  if (comparison.flagged) {
    json["flagged"] = task_comparison_to_json(*comparison.flagged);
    json["flagged"]["auc"] = to_json_value(compute_roc_auc(comparison.threshold_counts));
  }
  Json listed_posts = Json::array();
  std::map<std::pair<int, bool>, int> category_counts;
  for (const std::size_t row : comparison.flipped_rows) {
    const int rank = ++category_counts[{dataset.harm_labels[row], comparison.flags[row]}];
    if (post_detail == PostDetail::kWithText && rank > kMaxShownPerCategory) continue;
    listed_posts.emplace_back(post_to_json(dataset, row, post_detail))["other_score"] =
        comparison.scores[row];
  }
  const FlipCounts counts = count_flips(dataset, comparison);
  json["flipped"] = {
      {"rows", comparison.flipped_rows.size()},         {"now_caught", counts.new_true_positives},
      {"now_cleared", counts.new_true_negatives},       {"now_missed", counts.new_false_negatives},
      {"now_false_alarms", counts.new_false_positives}, {"posts", std::move(listed_posts)}};
  return json;
}

Json slice_to_json(const SliceMetrics& slice, std::span<const ModelComparison> comparisons) {
  Json json{{"rows", slice.row_count}};
  json.update(to_json_value(slice.flags));
  json["tasks"] = slice_tasks_to_json(slice.tasks);
  for (std::size_t index = 0; index < comparisons.size(); ++index) {
    json["against"][comparisons[index].model] = to_json_value(slice.baselines[index]);
  }
  return json;
}

Json robustness_to_json(const RobustnessResult& result) {
  const std::string word = "disguise";
  const Proportion change{result.false_positives_after.count - result.false_positives_before.count,
                          result.false_positives_after.total};
  return {
      {"example", perturb_text(word, result.perturbation, {&word, 1})},
      {"flagged_posts", result.flags_kept.total},
      {"flags_kept", to_json_value(compute_fraction(result.flags_kept))},
      {"intervals",
       {{"flags_kept", to_json_value(compute_confidence_interval(result.flags_kept))}}},
      {"harmless_posts", change.total},
      {"false_alarm_rate_before", to_json_value(compute_fraction(result.false_positives_before))},
      {"false_alarm_rate", to_json_value(compute_fraction(result.false_positives_after))},
      {"false_alarm_change", to_json_value(compute_fraction(change))}};
}

Json identities_to_json(const IdentityBiasResult& bias) {
  const auto false_positives_to_json = [](const Proportion& proportion) {
    return Json{{"sentences", proportion.total},
                {"false_alarms", proportion.count},
                {"false_alarm_rate", to_json_value(compute_fraction(proportion))}};
  };
  Json json = false_positives_to_json(bias.false_positives);
  json["neutral"] = false_positives_to_json(bias.neutral_false_positives);
  for (const IdentityTermResult& term : bias.terms) {
    Json& entry = json["terms"][term.term] = false_positives_to_json(term.false_positives);
    entry.update({{"kind", term.category},
                  {"mean_score", term.mean_score},
                  {"score_gap", term.score_gap},
                  {"worst_sentence", term.worst_sentence}});
  }
  return json;
}

}  // namespace

Json to_json(const AnalysisReport& report, PostDetail post_detail) {
  const ScoredDataset& dataset = report.dataset;
  Json json = to_json(report.evaluation);
  json["threshold"] = dataset.model.classifier.get_threshold();
  for (const auto& [task, threshold] : dataset.model.classifier.get_task_thresholds())
    json["task_thresholds"][task] = threshold;
  if (!report.evaluation.actions.empty())
    json["actions"] = actions_to_json(report.evaluation.actions);
  for (const ColumnSlices& column_slices : report.column_slices) {
    for (const SliceMetrics& slice : column_slices.slices) {
      json["by"][column_slices.column][slice.name] = slice_to_json(slice, report.comparisons);
    }
  }
  for (const ModelComparison& comparison : report.comparisons) {
    json["against"][comparison.model] = comparison_to_json(dataset, comparison, post_detail);
  }
  for (const RobustnessResult& result : report.robustness_results) {
    json["disguises"][get_enum_name(result.perturbation)] = robustness_to_json(result);
  }
  if (report.identities) json["identities"] = identities_to_json(*report.identities);
  json["mistakes"] = {{"false_alarms", errors_to_json(dataset, 0, post_detail)},
                      {"misses", errors_to_json(dataset, 1, post_detail)}};
  return json;
}

}  // namespace comity::eval
