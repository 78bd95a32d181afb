#include "eval/analysis/analysis.h"

#include <algorithm>
#include <format>
#include <utility>

#include "eval/analysis/policy_metrics.h"
#include "eval/evaluate.h"
#include "model/policy/rules.h"

namespace comity::eval {
namespace {

/// Replaces `gold.texts` with the masked posts, to which the predictions' spans refer.
std::vector<Prediction> classify_with_policy(const Policy& policy, data::EvaluationSet& gold,
                                             const Reporter& reporter) {
  const model::PolicyRules& rules = policy.get_rules();
  rules.warn_of_missing_context(gold.contexts, reporter);
  gold.contexts.resize(gold.texts.size());
  const std::vector<std::string> posts = gold.texts;
  for (std::string& post : gold.texts) post = rules.mask_post(post).get_text();
  std::vector<Prediction> predictions = classify_all(policy.get_classifier(), gold.texts, reporter);
  for (std::size_t row = 0; row < posts.size(); ++row)
    predictions[row].decision =
        rules.make_decision(posts[row], gold.contexts[row], predictions[row]);
  return predictions;
}

}  // namespace

AnalysisReport run_analysis(const NamedModel& model, data::EvaluationSet gold,
                            const AnalysisOptions& options, const Reporter& reporter) {
  const LabelScheme& scheme = model.classifier.get_scheme();
  AnalysisReport report{.dataset = {.model = model, .gold = std::move(gold)}};
  ScoredDataset& dataset = report.dataset;
  dataset.predictions = options.policy
                            ? classify_with_policy(*options.policy, dataset.gold, reporter)
                            : classify_all(model.classifier, dataset.gold.texts, reporter);
  dataset.harm_labels = compute_harm_labels(scheme, dataset.gold);
  report.evaluation = compute_metrics_with_intervals(scheme, dataset.gold, dataset.predictions);
  if (options.policy)
    report.evaluation.actions = compute_action_metrics(dataset.predictions, dataset.harm_labels);
  for (const NamedModel& baseline : options.baselines) {
    reporter.note(std::format("Comparing with {}.", baseline.name));
    report.comparisons.push_back(compare_with_baseline(dataset, baseline, reporter));
  }
  for (const data::SliceColumn& column : dataset.gold.slices) {
    report.column_slices.push_back(compute_slice_metrics(dataset, column, report.comparisons));
  }
  if (options.robustness_sample_size > 0) {
    reporter.note("Testing robustness to disguises.");
    report.robustness_results =
        evaluate_robustness(dataset, options.robustness_sample_size, reporter);
  }
  if (options.identities) report.identities = evaluate_identity_bias(model.classifier, reporter);
  return report;
}

std::vector<std::size_t> find_most_confident_errors(const ScoredDataset& dataset, int harm_label) {
  constexpr std::size_t kMaxErrorCount = 20;
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < dataset.harm_labels.size(); ++row) {
    if (dataset.harm_labels[row] == harm_label &&
        dataset.predictions[row].flagged == (harm_label == 0))
      rows.push_back(row);
  }
  std::ranges::stable_sort(rows, {}, [&](std::size_t row) {
    return harm_label == 1 ? dataset.predictions[row].score : -dataset.predictions[row].score;
  });
  rows.resize(std::min(rows.size(), kMaxErrorCount));
  return rows;
}

}  // namespace comity::eval
