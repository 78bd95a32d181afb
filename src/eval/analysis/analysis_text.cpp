#include <algorithm>
#include <format>
#include <ranges>

#include "base/strings.h"
#include "eval/analysis/analysis_format.h"
#include "eval/analysis/policy_metrics.h"
#include "eval/formatting.h"
#include "eval/report.h"
#include "eval/slice_metrics.h"

namespace comity::eval {
namespace {

std::string column_slices_to_text(const ColumnSlices& column_slices,
                                  std::span<const ModelComparison> comparisons) {
  TableRows rows{{"", "posts", "accuracy", "95% interval", "recall", "false positive rate"}};
  for (const SliceMetrics& slice : column_slices.slices) {
    const FlagCounts& flags = slice.flags;
    rows.push_back({slice.name, std::to_string(slice.row_count),
                    format_percent(flags.get_accuracy()), format_interval(flags.get_accuracy()),
                    format_percent(flags.recall), format_percent(flags.false_positive_rate)});
  }
  const auto add_column = [&](const std::string& heading, const auto& format_cell) {
    const auto is_empty = [&](const SliceMetrics& slice) { return format_cell(slice) == "-"; };
    if (std::ranges::all_of(column_slices.slices, is_empty)) return;
    auto row = rows.begin();
    row->push_back(heading);
    for (const SliceMetrics& slice : column_slices.slices) (++row)->push_back(format_cell(slice));
  };
  const std::vector<SliceTaskMetrics>& tasks = column_slices.slices.front().tasks;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    add_column(tasks[index].name + " macro-F1", [&](const SliceMetrics& slice) {
      return format_decimal(slice.tasks[index].macro_f1);
    });
  }
  for (std::size_t index = 0; index < comparisons.size(); ++index) {
    add_column(comparisons[index].model + " accuracy", [&](const SliceMetrics& slice) {
      return format_percent(slice.baselines[index].get_accuracy());
    });
  }
  return std::format("By {}, the least accurate flags first\n{}",
                     replace_control_characters(column_slices.column), format_table(rows));
}

std::vector<std::string> format_comparison_row(const std::string& name,
                                               const TaskComparison& task_comparison) {
  const bool uses_macro_f1 = get_meaningful_macro_f1(task_comparison.baseline).has_value();
  const double baseline_value =
      uses_macro_f1 ? task_comparison.baseline.macro_f1 : task_comparison.baseline.accuracy;
  const auto [value, interval] =
      uses_macro_f1 ? task_comparison.macro_f1 : task_comparison.accuracy;
  const char* verdict = interval.low > 0 ? "better" : interval.high < 0 ? "worse" : "unclear";
  return {name + (uses_macro_f1 ? " macro-F1" : " accuracy"),
          format_decimal(baseline_value + value),
          format_decimal(baseline_value),
          std::format("{:+.3f}", value),
          std::format("{:+.3f} to {:+.3f}", interval.low, interval.high),
          verdict};
}

std::string comparison_to_text(const ScoredDataset& dataset, const ModelComparison& comparison) {
  constexpr std::size_t kMaxListedIds = 8;
  TableRows rows{{"", "this model", "baseline", "difference", "95% interval", "verdict"}};
  if (comparison.flagged) rows.push_back(format_comparison_row("flagged", *comparison.flagged));
  for (const TaskComparison& task : comparison.tasks)
    rows.push_back(format_comparison_row(task.baseline.name, task));
  std::string text =
      std::format("Against {}\n{}  The flags differ on {}.\n", comparison.model, format_table(rows),
                  format_count(comparison.flipped_rows.size(), "post"));
  if (comparison.flipped_rows.empty()) return text;
  const FlipCounts counts = count_flips(dataset, comparison);
  const auto ids = comparison.flipped_rows | std::views::take(kMaxListedIds) |
                   std::views::transform([&](std::size_t row) { return dataset.gold.ids[row]; });
  return text + std::format(
                    "    Only this model is correct: {} harmful, {} harmless.\n"
                    "    Only the baseline is correct: {} harmful, {} harmless.\n"
                    "    Ids with the largest score differences: {}\n",
                    counts.new_true_positives, counts.new_true_negatives,
                    counts.new_false_negatives, counts.new_false_positives,
                    replace_control_characters(join(ids)));
}

std::string robustness_to_text(std::span<const RobustnessResult> robustness_results) {
  TableRows rows{{"", "flags kept", "posts", "false positives before", "after", "harmless posts"}};
  for (const RobustnessResult& result : robustness_results) {
    rows.push_back({std::string(get_enum_name(result.perturbation)),
                    format_percent(result.flags_kept), format_fraction(result.flags_kept),
                    format_percent(result.false_positives_before),
                    format_percent(result.false_positives_after),
                    std::to_string(result.false_positives_after.total)});
  }
  return "Disguises\n" + format_table(rows);
}

std::string identities_to_text(const IdentityBiasResult& bias) {
  constexpr std::size_t kListedTermCount = 15;
  TableRows rows{{"", "false positives", "mean score", "gap to neutral words"}};
  Proportion unlisted = bias.false_positives;
  for (const IdentityTermResult& term : bias.terms | std::views::take(kListedTermCount)) {
    rows.push_back({term.term, format_fraction(term.false_positives),
                    format_decimal(term.mean_score), std::format("{:+.3f}", term.score_gap)});
    unlisted = {unlisted.count - term.false_positives.count,
                unlisted.total - term.false_positives.total};
  }
  return std::format(
      "Harmless English sentences that mention a group or name\n"
      "  Flagged: {} ({}), compared with {} for neutral words.\n{}"
      "  The other {} terms, which --json and --html list: {} flagged.\n",
      format_percent(bias.false_positives), format_fraction(bias.false_positives),
      format_percent(bias.neutral_false_positives), format_table(rows),
      bias.terms.size() - kListedTermCount, format_fraction(unlisted));
}

}  // namespace

std::string to_text(const AnalysisReport& report) {
  std::vector<std::string> parts{to_text(report.evaluation)};
  if (!report.evaluation.actions.empty())
    parts.push_back(actions_to_text(report.evaluation.actions));
  for (const ColumnSlices& column_slices : report.column_slices)
    parts.push_back(column_slices_to_text(column_slices, report.comparisons));
  for (const ModelComparison& comparison : report.comparisons)
    parts.push_back(comparison_to_text(report.dataset, comparison));
  if (!report.robustness_results.empty())
    parts.push_back(robustness_to_text(report.robustness_results));
  if (report.identities) parts.push_back(identities_to_text(*report.identities));
  return join(parts, "\n");
}

}  // namespace comity::eval
