#include <algorithm>
#include <format>
#include <utility>

#include "base/strings.h"
#include "calibration/diagnostics.h"
#include "calibration/file_use.h"
#include "calibration/goal.h"
#include "calibration/int8_check.h"
#include "calibration/memoize.h"
#include "calibration/metric_evaluator.h"
#include "calibration/mixture_use.h"
#include "calibration/offsets.h"
#include "calibration/old_scores.h"
#include "calibration/probabilities.h"
#include "calibration/targets.h"
#include "comity/training.h"
#include "data/mixture/data_sets.h"
#include "data/posts.h"
#include "hub/open.h"
#include "model/document_scoring.h"
#include "model/staging_directory.h"

namespace comity::calibration {
namespace {

/// Calls `select_threshold` with the scores of `posts`, and returns the final scores. The scores of
/// long posts depend on the threshold, so with such posts it iterates.
template <class SelectThreshold>
std::vector<labels::Scores> fit_threshold_iteratively(model::Model& model,
                                                      std::span<const std::string> posts,
                                                      const Reporter& reporter,
                                                      SelectThreshold select_threshold) {
  constexpr int kMaxIterations = 4;
  std::vector<labels::Scores> scores = score_posts(model, posts, reporter);
  const bool has_long_post = std::ranges::any_of(
      scores, [](const auto& post_scores) { return post_scores.window.count > 1; });
  // Labels follow the threshold, even if the model's recipe set another `decode`.
  model.rule.decoding = labels::Decoding::kThreshold;
  for (int iteration = 0; iteration < (has_long_post ? kMaxIterations : 1); ++iteration) {
    select_threshold(scores);
    if (has_long_post) scores = score_posts(model, posts);
  }
  return scores;
}

data::EvaluationSet read_labelled_rows(const model::Model& model, const CalibrateOptions& options,
                                       const Reporter& reporter) {
  if (!options.mixture.is_set())
    return data::read_tuning_set({options.file}, model.scheme, options.data, reporter);
  const data::Mixture mixture =
      data::load_mixture(data::read_mixture_spec(options.mixture), reporter);
  if (const auto warning =
          find_mixture_leakage("The model", model.provenance, mixture, Split::kDev))
    reporter.warn(*warning);
  return data::make_mixture_evaluation_set(mixture, Split::kDev, model.scheme, reporter);
}

/// With a mixture, sets `file` to the mixture file, which messages and the provenance then name.
CalibrateOptions resolve_mixture_options(CalibrateOptions options) {
  if (!options.mixture.is_set()) return options;
  DataOptions data_options = options.data;
  data_options.benign.clear();  // It also names the benign labels of a pretrained classifier.
  data::check_no_file_options(
      options.file == DataSource() ? DataSources() : DataSources{options.file}, data_options);
  if (options.goal == CalibrationGoal::kFlagFraction || options.goal == CalibrationGoal::kOldScores)
    throw InputError("--flag-share and --old-scores require a file of posts, not --data.");
  options.file = options.mixture.file;
  return options;
}

void check_prevalence(double prevalence, bool has_labels) {
  if (!has_labels)
    throw InputError("--prevalence reweights labels, which --flag-share and --old-scores ignore.");
  if (prevalence > 0 && prevalence < 1) return;
  throw InputError(std::format(
      "--prevalence is {}, but must be a fraction above 0 and below 1, such as 0.05.", prevalence));
}

CalibrateResult calibrate_from_labels(model::Model& model, const CalibrateOptions& options,
                                      bool replaces_model, const Reporter& reporter) {
  CalibrationSet calibration_set =
      make_calibration_set(model.scheme, read_labelled_rows(model, options, reporter));
  if (!calibration_set.has_enough_rows())
    throw InputError(std::format("In {}, {}.", options.file, calibration_set.describe_shortage()));
  if (options.prevalence) reweight_to_prevalence(calibration_set, *options.prevalence);
  if (was_trained_on_posts(model.provenance, options.file, options.data, calibration_set.texts)) {
    reporter.warn(std::format(
        "The model was trained on {}, so these metrics overstate its accuracy on new posts.",
        options.file));
  }
  if (model.remove_old_score_mappings()) {
    reporter.warn(
        "The mapping to old scores does not apply to the new probabilities and was removed. Fit it "
        "again with --old-scores.");
  }
  const std::vector<labels::Scores> initial_scores =
      score_posts(model, calibration_set.texts, reporter);
  if (replaces_model && !ranks_above_chance(model, initial_scores, calibration_set)) {
    throw Error(std::format(
        "The model's scores are not better than chance on the labels of {}, so the model in {} was "
        "kept. Check the file's text and label columns, or name a new directory with -o.",
        options.file, options.output.string()));
  }
  const bool sets_flag_threshold =
      can_fit_flag_threshold(model, initial_scores, calibration_set, options.goal);
  // Composed with the previous calibration, so that groups without labels in the file are
  // unchanged.
  model.calibration = compose_calibrations(
      model.calibration,
      fit_probabilities(model.scheme, initial_scores, calibration_set).calibration);
  GoalOutcome outcome;
  const auto scores =
      fit_threshold_iteratively(model, calibration_set.texts, {}, [&](const auto& current_scores) {
        outcome = apply_goal(model, current_scores, calibration_set, options, sets_flag_threshold);
      });
  std::ranges::for_each(outcome.warnings, reporter.warn);
  tune_offsets(model, scores, calibration_set);
  const std::vector<Prediction> predictions = make_predictions(model, scores);
  model.provenance.unlearned_tasks =
      find_remaining_unlearned_tasks(model, predictions, calibration_set);
  CalibrateResult result{
      .row_count = std::ssize(scores),
      .threshold = model.rule.threshold,
      .flagged_fraction = compute_flagged_fraction(
          compute_harm_scores(model, scores), model.rule.threshold, calibration_set.sample_weights),
      .is_target_guaranteed = outcome.is_confident,
      .tasks = measure_calibrated_tasks(model, scores, calibration_set)};
  if (sets_flag_threshold) {
    const Metrics metrics = MetricEvaluator(model.scheme, calibration_set)(predictions);
    result.precision = metrics.precision;
    result.recall = metrics.recall;
  } else {
    reporter.note(
        std::format("The threshold of `flagged` is unchanged, since too few rows of {} label all "
                    "the tasks that cause flags.",
                    options.file));
  }
  recheck_int8(model, calibration_set.texts, options.load.hardware, reporter);
  return result;
}

CalibrateResult calibrate_flag_fraction(model::Model& model, const CalibrateOptions& options,
                                        const Reporter& reporter) {
  data::PostReader reader(options.file, options.data, reporter);
  std::vector<std::string> texts;
  for (data::PostBatch posts = reader.read_batch(); !posts.texts.empty();
       posts = reader.read_batch()) {
    for (std::string& post : posts.texts) {
      if (!model::is_blank(post)) texts.push_back(std::move(post));
    }
  }
  check_post_count(options.file.get_name(), texts.size());
  bool is_confident = false;
  const auto select_threshold = [&](const auto& current_scores) {
    const TargetThreshold threshold =
        find_fraction_threshold(options.target, compute_harm_scores(model, current_scores));
    model.rule.threshold = threshold.value;
    is_confident = threshold.is_confident;
  };
  const std::vector<float> harm_scores = compute_harm_scores(
      model, fit_threshold_iteratively(model, texts, reporter, select_threshold));
  recheck_int8(model, texts, options.load.hardware, reporter);
  return {.row_count = std::ssize(texts),
          .threshold = model.rule.threshold,
          .flagged_fraction = compute_flagged_fraction(harm_scores, model.rule.threshold),
          .is_target_guaranteed = is_confident};
}

CalibrateResult calibrate_from_posts(model::Model& model, const CalibrateOptions& options,
                                     const Reporter& reporter) {
  return options.goal == CalibrationGoal::kOldScores
             ? fit_old_score_mappings(model, options, reporter)
             : calibrate_flag_fraction(model, options, reporter);
}

}  // namespace
}  // namespace comity::calibration

namespace comity {

CalibrateResult calibrate(CalibrateOptions options, const Reporter& reporter) {
  options = calibration::resolve_mixture_options(std::move(options));
  const bool has_target =
      options.goal != CalibrationGoal::kBestF1 && options.goal != CalibrationGoal::kOldScores;
  const bool is_fraction = options.target > 0 && options.target <= 1;
  if (has_target && !is_fraction) {
    throw InputError(
        std::format("The target is {}, but must be a fraction above 0 and at most 1, such as 0.9.",
                    options.target));
  }
  const bool needs_labels =
      options.goal != CalibrationGoal::kFlagFraction && options.goal != CalibrationGoal::kOldScores;
  if (options.prevalence) calibration::check_prevalence(*options.prevalence, needs_labels);
  model::StagingDirectory staging_directory(options.output);
  const FileSource files = hub::open_model(options.model, reporter);
  model::Model model =
      calibration::memoize_scores(model::load_model(files, options.load, reporter));
  const CalibrateResult result =
      needs_labels ? calibration::calibrate_from_labels(
                         model, options, staging_directory.has_existing_model(), reporter)
                   : calibration::calibrate_from_posts(model, options, reporter);
  if (!result.is_target_guaranteed) {
    reporter.warn(
        std::format("{} are too few to guarantee {} on new posts. Calibrate on more rows.",
                    format_count(result.row_count, "post"),
                    has_target ? "the target" : "the same score distribution"));
  }
  // The validation metrics of training do not apply to another threshold.
  if (options.goal != CalibrationGoal::kOldScores) model.provenance.validation.emplace();
  model.provenance.calibrations.push_back({.comity_version = COMITY_VERSION,
                                           .files = calibration::describe_files({options.file}),
                                           .row_count = result.row_count,
                                           .prevalence = options.prevalence});
  staging_directory.publish_model([&](const std::filesystem::path& directory) {
    model::copy_out_of_fold_file(files, directory);
    model::save_model(model, directory);
  });
  return result;
}

}  // namespace comity
