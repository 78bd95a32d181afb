#include "train/pipeline/pipeline.h"

#include <algorithm>
#include <format>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "base/files.h"
#include "calibration/file_use.h"
#include "calibration/int8_check.h"
#include "distributed/consistency.h"
#include "eval/evaluate.h"
#include "eval/report.h"
#include "eval/slice_metrics.h"
#include "hub/public_name.h"
#include "model/manifest.h"
#include "nn/device_config.h"
#include "train/config/settings.h"
#include "train/pipeline/continuation/continue_training.h"
#include "train/pipeline/cross_fit.h"
#include "train/pipeline/cross_validation.h"
#include "train/pipeline/encoders.h"
#include "train/pipeline/ensemble.h"
#include "train/pipeline/fingerprint.h"
#include "train/pipeline/held_out_rows.h"
#include "train/pipeline/quality_check.h"
#include "train/pipeline/training_input.h"

namespace comity::training {
namespace {

namespace fs = std::filesystem;

/// What the stages of the pipeline build up. It is empty on ranks above 0.
struct PipelineOutput {
  TrainedModel trained;
  TrainResult result;
  std::string out_of_fold_predictions;  ///< As JSON Lines; empty without cross-validation.
};

PipelineOutput train_model(PipelineContext& context, const TrainOptions& options,
                           const data::TrainingSet& set, const HeldOutRows& held_out) {
  const Recipe& recipe = context.training.recipe;
  const data::EvaluationSet& validation = held_out.get_validation_rows();
  PipelineOutput output;
  if (recipe.folds > 1) {
    CrossValidationResult cross_validation = cross_validate(context, set);
    if (!context.is_main_process()) return {};
    output.trained.model = std::move(cross_validation.model);
    output.trained.model.provenance.folds = eval::fold_summary_to_json(cross_validation.folds);
    output.result = {.validation = cross_validation.pooled, .folds = cross_validation.folds};
    output.out_of_fold_predictions = std::move(cross_validation.predictions);
  } else if (should_cross_fit(options, recipe, set)) {
    if (!context.is_main_process()) return {};
    CrossFitResult cross_fit = cross_fit_ngrams(recipe, set, context.training.reporter);
    output.trained.model = std::move(cross_fit.model);
    output.result.validation =
        eval::compute_metrics_with_intervals(set.scheme, cross_fit.held_out, cross_fit.predictions);
  } else {
    return {.trained = train_ensemble(context, set, validation, held_out.get_calibration_rows())};
  }
  output.trained.predictions =
      eval::classify_all(make_classifier(output.trained.model), validation.texts);
  return output;
}

/// Selects the model's precision, then evaluates it in that precision.
void evaluate_final_model(PipelineOutput& output, const TrainingContext& context,
                          const data::TrainingSet& set, const HeldOutRows& held_out) {
  const Recipe& recipe = context.recipe;
  const data::EvaluationSet& validation = held_out.get_validation_rows();
  TrainedModel& trained = output.trained;
  TrainingSample sample = sample_training_rows(set);
  const auto check_int8 = [&](std::initializer_list<std::span<const std::string>> sources) {
    return calibration::check_int8(trained.model, sources, context.hardware, context.reporter);
  };
  const bool should_check_int8 = recipe.int8 && !recipe.encoders.empty();
  if (should_check_int8 && validation.texts.empty() && !output.result.validation) {
    sample.predictions = check_int8({sample.rows.texts}).predictions;
  } else if (should_check_int8 && check_int8({validation.texts, set.texts}).passed) {
    // Cross-fitted predictions are kept, since the model was calibrated on the same rows.
    const bool is_cross_fitted = recipe.get_fit_options().is_enabled() && recipe.folds == 1 &&
                                 &validation == &held_out.get_calibration_rows();
    if (!is_cross_fitted)
      trained.predictions = eval::classify_all(make_classifier(trained.model), validation.texts);
  }
  if (!validation.texts.empty()) {
    output.result.validation =
        eval::compute_metrics_with_intervals(set.scheme, validation, trained.predictions);
    output.result.validation->slices = eval::evaluate_slices(validation, trained.predictions);
  }
  check_model_quality(output.result, make_classifier(trained.model), std::move(sample),
                      context.reporter);
}

void record_provenance(PipelineOutput& output, const PipelineContext& context,
                       const HeldOutRows& held_out) {
  const Recipe& recipe = context.training.recipe;
  model::Provenance& provenance = output.trained.model.provenance;
  provenance.comity_version = COMITY_VERSION;
  provenance.recipe = to_json(recipe);
  for (Json& encoder : provenance.recipe["encoder"])
    encoder = hub::get_public_name(encoder.get<std::string>());
  auto& revisions = provenance.encoder_revisions.emplace();
  for (const Encoder& encoder : context.encoders) revisions.push_back(encoder.files.revision);
  if (recipe.init != kNoInit) provenance.recipe["init"] = hub::get_public_name(recipe.init);
  provenance.initial_model = context.initial_provenance;
  if (!held_out.split.texts.empty()) {
    provenance.held_out =
        model::HeldOutRecord{.fraction = held_out.split_fraction,
                             .seed = recipe.seed,
                             .digest = calibration::compute_posts_digest(held_out.split.texts)};
  }
  Json& metrics = provenance.validation.emplace();
  if (output.result.validation) {
    metrics = eval::to_json(*output.result.validation);
    metrics.erase("files");  // Their paths are private.
  }
  provenance.collapsed = output.result.collapsed;
  provenance.unlearned_tasks = output.result.unlearned_tasks;
}

/// Warns if the initial model trained on a file that `held_out.split` was drawn from, unless it
/// held out the same rows.
void warn_of_initial_model_leakage(const PipelineContext& context, const TrainingInput& input,
                                   const HeldOutRows& held_out) {
  if (!context.initial_provenance || held_out.split.texts.empty()) return;
  const model::Provenance& initial = *context.initial_provenance;
  if (initial.held_out &&
      initial.held_out->digest == calibration::compute_posts_digest(held_out.split.texts))
    return;
  const auto file = std::ranges::find_if(input.training_files, [&](const model::FileRecord& other) {
    return calibration::find_file_use(initial, other) == calibration::FileUse::kTraining;
  });
  if (file == input.training_files.end()) return;
  context.training.reporter.warn(std::format(
      "{} was trained on {}, so validation and calibration on its held-out rows may be biased. "
      "Pass --dev FILE with other posts.",
      context.training.recipe.init, file->name.value_or("the same file")));
}

bool has_model_of_run(const fs::path& directory, const Json& run_digest) {
  const fs::path manifest = directory / model::kManifestFileName;
  return fs::exists(manifest) &&
         model::parse_provenance(read_json(manifest).value("origin", Json())).run == run_digest;
}

TrainOutcome publish_output(const PipelineOutput& output,
                            model::StagingDirectory& staging_directory, bool force) {
  const auto write_model = [&](const fs::path& directory) {
    if (!output.out_of_fold_predictions.empty())
      write_file(directory / model::kOutOfFoldFileName, output.out_of_fold_predictions);
    model::save_model(output.trained.model, directory);
  };
  TrainOutcome outcome{.result = output.result};
  if (output.result.beats_chance || force || !staging_directory.has_existing_model()) {
    staging_directory.publish_model(write_model);
  } else {
    outcome.rejected_directory = staging_directory.publish_rejected_model(write_model);
  }
  staging_directory.remove_registered_paths();
  return outcome;
}

}  // namespace

std::optional<TrainOutcome> run_training_pipeline(const distributed::ProcessGroup& process_group,
                                                  TrainOptions options,
                                                  const Reporter& main_reporter) {
  const bool is_main_process = process_group.is_main_process();
  const Reporter reporter =
      is_main_process ? main_reporter : Reporter{.stop_token = main_reporter.stop_token};
  if (options.hardware.precision == Precision::kInt8) options.hardware.precision = Precision::kAuto;
  PipelineContext context{.training = {.recipe = load_recipe(options.recipe, options.settings),
                                       .hardware = options.hardware,
                                       .reporter = reporter,
                                       .process_group = process_group,
                                       .output_directory = options.output}};
  const Recipe& recipe = context.training.recipe;
  check_validation_options(options, recipe);
  nn::check_hardware(options.hardware);
  if (is_main_process)
    context.staging_directory = std::make_unique<model::StagingDirectory>(options.output);

  options.data.drop_labels.append_range(recipe.drop_labels);
  TrainingInput input = read_training_input(options, recipe, reporter);
  data::TrainingSet& set = input.set;
  std::optional<Continuation> continuation;
  if (recipe.init != kNoInit) continuation = apply_initial_model(context, options, set);
  const HeldOutRows held_out = extract_held_out_rows(options, recipe, set, reporter);
  warn_of_initial_model_leakage(context, input, held_out);
  if (process_group.is_distributed()) {
    distributed::check_rank_consistency(
        process_group, make_rank_fingerprint(recipe, set, held_out.get_validation_rows()));
  }
  if (recipe.init == kNoInit) context.encoders = open_encoders(recipe, options, reporter);
  Json run_digest;  // Lets a rerun of several seeds skip the finished ones.
  if (!options.seeds.empty()) {
    run_digest = compute_run_digest(context, set, held_out.get_validation_rows());
    const bool is_finished = is_main_process && has_model_of_run(options.output, run_digest);
    if (process_group.broadcast_value(is_finished ? 1 : 0) != 0) {
      reporter.note(std::format("Seed {} is already trained.", recipe.seed));
      return is_main_process ? std::optional(TrainOutcome()) : std::nullopt;
    }
  }
  if (is_main_process && options.resume &&
      context.staging_directory->list_resumable_paths().empty())
    reporter.note("There is no checkpoint to resume, so training starts from the beginning.");

  PipelineOutput output;
  if (continuation) {
    auto [continued, result] =
        continue_training(context, std::move(*continuation), set, held_out.get_validation_rows());
    output = {.trained = {.model = std::move(continued)}, .result = std::move(result)};
  } else {
    output = train_model(context, options, set, held_out);
    if (is_main_process) evaluate_final_model(output, context.training, set, held_out);
  }
  if (!is_main_process) return std::nullopt;

  record_provenance(output, context, held_out);
  model::Provenance& provenance = output.trained.model.provenance;
  record_training_input(provenance, input);
  provenance.run = run_digest;
  provenance.training_row_count = std::ssize(set.texts);
  return publish_output(output, *context.staging_directory, options.force);
}

}  // namespace comity::training
