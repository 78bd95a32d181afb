#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <format>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/overwrite_check.h"
#include "base/files.h"
#include "base/strings.h"
#include "calibration/file_use.h"
#include "calibration/policy_thresholds.h"
#include "comity/error.h"
#include "comity/policy.h"
#include "comity/policy_calibration.h"
#include "data/posts.h"
#include "eval/analysis/policy_metrics.h"
#include "eval/evaluate.h"
#include "model/policy/rules.h"

namespace comity::api {
namespace {

struct PolicySample {
  std::vector<std::string> texts;
  std::vector<int> harm_labels;
  calibration::HarmLabels harmful;  ///< `harm_labels` as optional booleans.
};

/// Reads labels only if a target requires them.
PolicySample read_policy_sample(const Classifier& classifier, const CalibratePolicyOptions& options,
                                const Reporter& reporter) {
  PolicySample sample;
  const bool needs_labels = options.remove_precision || options.review_recall;
  if (needs_labels) {
    data::EvaluationSet rows =
        data::read_tuning_set({options.file}, classifier.get_scheme(), options.data, reporter);
    sample.harm_labels = eval::compute_harm_labels(classifier.get_scheme(), rows);
    sample.texts = std::move(rows.texts);
  } else {
    data::PostReader reader(options.file, options.data, reporter);
    for (auto batch = reader.read_batch(); !batch.texts.empty(); batch = reader.read_batch())
      sample.texts.append_range(batch.texts);
    sample.harm_labels.resize(sample.texts.size(), labels::kUnknown);
  }
  for (const int label : sample.harm_labels)
    sample.harmful.push_back(label == labels::kUnknown ? std::nullopt : std::optional(label == 1));
  calibration::check_post_count(options.file.get_name(), sample.texts.size());
  if (needs_labels &&
      !calibration::has_both_classes(sample.harmful, calibration::kMinRowsPerClass)) {
    throw InputError(std::format(
        "{0} has {1} harmful and {2} harmless posts; a target requires at least {3} of each.",
        options.file, std::ranges::count(sample.harm_labels, 1),
        std::ranges::count(sample.harm_labels, 0), calibration::kMinRowsPerClass));
  }
  return sample;
}

/// Throws if `file` has a line that a calibrated policy would not have.
void check_policy_replaceable(const std::filesystem::path& file) {
  if (!std::filesystem::is_regular_file(file)) return;
  const std::string contents = read_file(file);
  for (std::string_view remaining = contents; !remaining.empty();) {
    std::string_view line = take_until(remaining, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty() || line == "[thresholds]" || line.starts_with("# Calibrated on ") ||
        line.starts_with("score = "))
      continue;
    throw InputError(
        std::format("--write-policy {}: the file has other contents, which would be lost. Write a "
                    "new file, and copy its thresholds.",
                    file.string()));
  }
}

FormattedReport format_policy_report(const CalibratePolicyResult& result,
                                     std::span<const ActionMetrics> actions) {
  const Json json{{"rows", actions.front().volume.total},
                  {"review", result.review_threshold},
                  {"remove", result.remove_threshold},
                  {"promised", result.is_target_guaranteed},
                  {"actions", eval::actions_to_json(actions)}};
  return {.json = to_json_line(json), .text = result.toml + '\n' + eval::actions_to_text(actions)};
}

}  // namespace
}  // namespace comity::api

namespace comity {

CalibratePolicyResult calibrate_policy(const Classifier& classifier,
                                       const CalibratePolicyOptions& options,
                                       const Reporter& reporter) {
  calibration::validate_policy_targets(options);
  // Opened first, so that an invalid path fails before any scoring.
  std::optional<AtomicFile> output;
  if (!options.output.empty()) {
    api::check_input_not_overwritten(options.file, options.data, options.output.string());
    api::check_policy_replaceable(options.output);
    output.emplace(options.output);
  }
  const api::PolicySample sample = api::read_policy_sample(classifier, options, reporter);
  if (calibration::was_trained_on_posts(classifier.get_model().provenance, options.file,
                                        options.data, sample.texts)) {
    reporter.warn(std::format(
        "The model was trained on {}, so the targets will not hold on new posts.", options.file));
  }
  std::vector<Prediction> predictions = eval::classify_all(classifier, sample.texts, reporter);
  std::vector<float> scores(predictions.size());
  std::ranges::transform(predictions, scores.begin(), &Prediction::score);
  CalibratePolicyResult result =
      calibration::select_policy_thresholds(options, scores, sample.harmful);
  if (!result.is_target_guaranteed) {
    reporter.warn(
        std::format("{} are too few to guarantee the targets on new posts. Calibrate on more rows.",
                    format_count(scores.size(), "post")));
  }
  const Policy policy = Policy::parse(classifier, result.toml);
  for (std::size_t row = 0; row < predictions.size(); ++row) {
    predictions[row].decision =
        policy.get_rules().make_decision(sample.texts[row], {}, predictions[row]);
  }
  result.report = api::format_policy_report(
      result, eval::compute_action_metrics(predictions, sample.harm_labels));
  if (output) {
    output->write(result.toml);
    output->commit();
    reporter.note(std::format("Wrote {}.", options.output.string()));
  }
  return result;
}

}  // namespace comity
