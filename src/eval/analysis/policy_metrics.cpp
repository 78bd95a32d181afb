#include "eval/analysis/policy_metrics.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "base/named_enum.h"
#include "eval/formatting.h"
#include "eval/intervals.h"
#include "eval/metrics.h"
#include "labels/scheme.h"

namespace comity::eval {

std::vector<ActionMetrics> compute_action_metrics(std::span<const Prediction> predictions,
                                                  std::span<const int> harm_labels) {
  std::vector<ActionMetrics> actions;
  for (const Action action : {Action::kAllow, Action::kReview, Action::kRemove}) {
    actions.push_back({.action = action,
                       .volume = {.total = std::ssize(predictions)},
                       .recall = {.total = std::ranges::count(harm_labels, 1)}});
  }
  for (std::size_t row = 0; row < predictions.size(); ++row) {
    const Decision decision = predictions[row].decision.value_or(Decision());
    ActionMetrics& metrics = actions[std::to_underlying(decision.action)];
    ++metrics.volume.count;
    for (const std::string& reason : decision.reasons) ++metrics.reason_counts[reason];
    if (harm_labels[row] == labels::kUnknown) continue;
    metrics.recall.count += harm_labels[row];
    ++metrics.precision.total;
    if ((harm_labels[row] == 1) == (decision.action != Action::kAllow)) ++metrics.precision.count;
  }
  return actions;
}

Json actions_to_json(std::span<const ActionMetrics> actions) {
  Json json;
  for (const ActionMetrics& metrics : actions) {
    Json& entry = json[get_enum_name(metrics.action)];
    entry = {{"posts", metrics.volume.count},
             {"share", to_json_value(compute_fraction(metrics.volume))},
             {"precision", to_json_value(compute_fraction(metrics.precision))},
             {"harmful", metrics.recall.count},
             {"share_of_harmful", to_json_value(compute_fraction(metrics.recall))},
             {"reasons", metrics.reason_counts}};
    if (metrics.precision.total > 0) {
      entry["intervals"]["precision"] =
          to_json_value(compute_confidence_interval(metrics.precision));
    }
  }
  return json;
}

std::string actions_to_text(std::span<const ActionMetrics> actions) {
  TableRows rows{{"action", "posts", "share", "precision", "95% interval", "share of harmful"}};
  for (const ActionMetrics& metrics : actions) {
    rows.push_back({std::string(get_enum_name(metrics.action)),
                    std::to_string(metrics.volume.count), format_percent(metrics.volume),
                    format_percent(metrics.precision), format_interval(metrics.precision),
                    format_percent(metrics.recall)});
  }
  return "Policy\n" + format_table(rows) +
         "  The precision of allow is the share of its posts that are harmless.\n";
}

}  // namespace comity::eval
