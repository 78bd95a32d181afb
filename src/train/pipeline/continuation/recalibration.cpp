#include "train/pipeline/continuation/recalibration.h"

#include <algorithm>
#include <format>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "calibration/diagnostics.h"
#include "calibration/memoize.h"
#include "calibration/offsets.h"
#include "calibration/probabilities.h"
#include "calibration/thresholds.h"
#include "eval/evaluate.h"

namespace comity::training {
namespace {

using calibration::CalibrationSet;

std::vector<std::size_t> find_fittable_groups(const LabelScheme& scheme,
                                              const CalibrationSet& calibration_set) {
  std::vector<std::size_t> groups;
  for (std::size_t g = 0; g < scheme.groups.size(); ++g) {
    const calibration::HarmLabels& harmful = calibration_set.group_harmful.empty()
                                                 ? calibration_set.harmful
                                                 : calibration_set.group_harmful[g];
    if (calibration::has_both_classes(harmful, calibration::kMinRowsPerClass)) groups.push_back(g);
  }
  return groups;
}

model::Model refit_groups(const calibration::FitOptions& options, model::Model model,
                          std::span<const std::size_t> groups,
                          const CalibrationSet& calibration_set) {
  if (options.calibrate) {
    labels::Calibration change =
        calibration::fit_probabilities(
            model.scheme, calibration::score_posts(model, calibration_set.texts), calibration_set)
            .calibration;
    for (std::size_t g = 0; g < change.size(); ++g) {
      if (!std::ranges::contains(groups, g))
        change[g] = {.biases = std::vector<double>(change[g].biases.size())};
    }
    model.calibration = calibration::compose_calibrations(model.calibration, std::move(change));
  }
  if (!options.tune_decision) return model;
  const std::vector<labels::Scores> scores = calibration::score_posts(model, calibration_set.texts);
  if (model.scheme.groups.size() == 1) {
    calibration::tune_flag_threshold(model, scores, calibration_set);
  } else {
    for (const std::size_t g : groups)
      calibration::tune_group_threshold(model, scores, calibration_set, g);
  }
  calibration::tune_offsets(model, scores, calibration_set);
  return model;
}

}  // namespace

calibration::FittedModel recalibrate_labelled_groups(const calibration::FitOptions& options,
                                                     const model::Model& model,
                                                     const data::EvaluationSet& rows,
                                                     const Reporter& reporter) {
  const model::Model memoized = calibration::memoize_scores(model);
  const CalibrationSet calibration_set = calibration::make_calibration_set(model.scheme, rows);
  const std::vector<std::size_t> groups = find_fittable_groups(model.scheme, calibration_set);
  if (!options.is_enabled() || groups.empty() ||
      !calibration::ranks_above_chance(
          memoized, calibration::score_posts(memoized, calibration_set.texts, reporter),
          calibration_set)) {
    reporter.note("The calibration and thresholds are unchanged.");
    return {.model = model,
            .predictions = eval::classify_all(make_classifier(memoized), rows.texts, reporter)};
  }

  const auto fit_model = [&](const CalibrationSet& subset) {
    return refit_groups(options, memoized, groups, subset);
  };
  calibration::FittedModel fitted{.model = fit_model(calibration_set)};
  fitted.predictions = eval::classify_all(make_classifier(fitted.model), rows.texts, reporter);
  std::vector<Prediction> out_of_fold = calibration::predict_out_of_fold(
      calibration_set, fit_model, [](const model::Model& candidate, const CalibrationSet& subset) {
        return calibration::score_posts(candidate, subset.texts);
      });
  for (std::size_t i = 0; i < out_of_fold.size(); ++i)
    fitted.predictions[calibration_set.row_indices[i]] = std::move(out_of_fold[i]);
  fitted.model.scorer = model.scorer;
  fitted.model.provenance.fitted_row_count = std::ssize(calibration_set.texts);

  std::vector<std::string> entries;
  entries.reserve(groups.size());
  for (const std::size_t g : groups) {
    entries.push_back(std::format("{} (threshold {:.3g})",
                                  model.scheme.tasks[model.scheme.groups[g].tasks.front()].name,
                                  fitted.model.rule.get_group_threshold(g)));
  }
  reporter.note(std::format("Recalibrated on {}: {}.",
                            format_count(calibration_set.texts.size(), "held-out post"),
                            join(entries)));
  if (options.calibrate && fitted.model.remove_old_score_mappings()) {
    reporter.warn(
        "The mapping to old scores does not apply to the new probabilities and was removed. Fit it "
        "again with calibrate --old-scores.");
  }
  return fitted;
}

}  // namespace comity::training
