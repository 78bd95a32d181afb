#include "train/pipeline/continuation/continue_training.h"

#include <format>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "calibration/diagnostics.h"
#include "calibration/int8_check.h"
#include "eval/evaluate.h"
#include "eval/report.h"
#include "eval/slice_metrics.h"
#include "train/pipeline/continuation/recalibration.h"
#include "train/pipeline/continuation/update_model.h"
#include "train/pipeline/quality_check.h"

namespace comity::training {
namespace {

/// The rows on which both models are checked, with gold columns for their scheme.
struct CheckRows {
  data::EvaluationSet validation;
  data::EvaluationSet training_sample;
};

/// `predictions` are those of `rows.validation`.
TrainResult assess_model(const model::Model& model, const CheckRows& rows,
                         std::span<const Prediction> predictions) {
  TrainResult result;
  if (!predictions.empty()) {
    result.validation =
        eval::compute_metrics_with_intervals(model.scheme, rows.validation, predictions);
    result.validation->slices = eval::evaluate_slices(rows.validation, predictions);
  }
  if (!rows.training_sample.texts.empty())
    check_model_quality(result, make_classifier(model), {.rows = rows.training_sample}, {});
  return result;
}

/// Keeps only the failures of `result` that `initial_result` does not have, and warns of them.
void compare_with_initial_model(TrainResult& result, const TrainResult& initial_result,
                                const Reporter& reporter) {
  if (result.validation && initial_result.validation) {
    reporter.note(std::format("Validation macro-F1 before: {}. After: {}.",
                              eval::format_macro_f1_summary(*initial_result.validation),
                              eval::format_macro_f1_summary(*result.validation)));
  }
  result.collapsed = result.collapsed && !initial_result.collapsed;
  result.beats_chance = result.beats_chance || !initial_result.beats_chance;
  if (result.collapsed) {
    reporter.warn(
        "The model has collapsed: unlike the initial model, it predicts the same labels for every "
        "post. Lower learning_rate, or add posts with the rarer labels.");
  }
  if (!result.beats_chance) {
    reporter.warn(
        "The initial model is better than chance on these posts, and the new one is not. Lower "
        "learning_rate, or check the labels.");
  }
}

}  // namespace

ContinuedModel continue_training(PipelineContext& context, Continuation continuation,
                                 const data::TrainingSet& set,
                                 const data::EvaluationSet& validation) {
  const auto& [recipe, hardware, reporter, process_group, output_directory] = context.training;
  const LabelScheme scheme = continuation.model.scheme;
  const std::vector<TaskMapping>& mappings = continuation.mappings;
  const CheckRows rows{.validation = map_evaluation_set(validation, mappings, set.scheme, scheme),
                       .training_sample = map_evaluation_set(sample_training_rows(set).rows,
                                                             mappings, set.scheme, scheme)};
  const std::vector<std::string> unlearned_tasks =
      make_classifier(continuation.model).get_unlearned_tasks();
  TrainResult initial_result;
  if (context.is_main_process()) {
    initial_result = assess_model(
        continuation.model, rows,
        eval::classify_all(make_classifier(continuation.model), rows.validation.texts, reporter));
  }

  const model::Model updated =
      update_model(context, std::move(continuation.model), mappings, set, validation);
  if (!context.is_main_process()) return {};
  auto [model, predictions] =
      recalibrate_labelled_groups(recipe.get_fit_options(), updated, rows.validation, reporter);
  if (recipe.int8 && !recipe.encoders.empty())
    calibration::check_int8(model, {rows.validation.texts, set.texts}, hardware, reporter);

  TrainResult result = assess_model(model, rows, predictions);
  compare_with_initial_model(result, initial_result, reporter);
  model.provenance.unlearned_tasks = unlearned_tasks;
  result.unlearned_tasks = unlearned_tasks;
  if (!predictions.empty()) {
    result.unlearned_tasks = calibration::find_remaining_unlearned_tasks(
        model, predictions,
        calibration::make_calibration_set(scheme, rows.validation, predictions.size()));
  }
  return {.model = std::move(model), .result = std::move(result)};
}

}  // namespace comity::training
