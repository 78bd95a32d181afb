#include "train/pipeline/ensemble.h"

#include <filesystem>
#include <format>
#include <span>
#include <string>
#include <utility>

#include "calibration/fit.h"
#include "comity/error.h"
#include "eval/evaluate.h"
#include "model/blend.h"
#include "model/chain.h"
#include "train/data/subsets.h"
#include "train/ngram/trainer.h"
#include "train/pipeline/fingerprint.h"

namespace comity::training {
namespace {

void check_loss(const Recipe& recipe, const LabelScheme& scheme) {
  for (const Group& group : scheme.groups) {
    if (recipe.loss != Loss::kBinary || group.combinations.size() == 2) continue;
    throw InputError(
        std::format(R"(loss = "binary" requires 2 classes, but {} has {}. Choose one column with )"
                    "--label-columns, or add --set loss=cross_entropy.",
                    scheme.tasks[group.tasks.back()].name, group.combinations.size()));
  }
}

/// Members are numbered from 1; a run's only transformer is 0.
CheckpointManager make_checkpoint_manager(PipelineContext& context, int member_number,
                                          const Json& fingerprint) {
  if (!context.is_main_process()) return {};
  return {context.staging_directory->register_checkpoint_path(member_number), fingerprint,
          context.training.recipe.checkpoint_steps};
}

/// One member for each of `tasks`, composed into one model.
model::Model train_chain(PipelineContext& context, const Encoder& encoder,
                         std::span<const model::ConditionalTask> tasks,
                         const data::TrainingSet& set, const data::EvaluationSet& validation) {
  std::vector<model::Model> members;
  for (const model::ConditionalTask& task : tasks) {
    context.training.reporter.note(
        std::format("Training the member for the task {}.", task.scheme.tasks.front().name));
    members.push_back(train_member(context, encoder, select_task_rows(task, set),
                                   select_task_rows(task, validation)));
  }
  if (!context.is_main_process()) return {};
  return model::make_chain(set.scheme, std::move(members));
}

TrainedModel train_uncalibrated(PipelineContext& context, const data::TrainingSet& set,
                                const data::EvaluationSet& validation) {
  const Recipe& recipe = context.training.recipe;
  const bool is_chained = recipe.tiers == Tiers::kSeparate && set.scheme.tasks.size() > 1;
  std::vector<model::ConditionalTask> tasks;
  if (is_chained) {
    tasks = model::find_conditional_tasks(set.scheme);
    for (const model::ConditionalTask& task : tasks) check_loss(recipe, task.scheme);
  } else {
    check_loss(recipe, set.scheme);
  }
  if (context.encoders.size() == 1 && recipe.folds == 1 && !is_chained && !recipe.ngrams) {
    const Encoder& encoder = context.encoders.front();
    CheckpointManager checkpoints = make_checkpoint_manager(
        context, 0, make_transformer_fingerprint(recipe, encoder, set, validation));
    return train_transformer(context.training, encoder, set, validation, checkpoints);
  }

  std::vector<model::Model> members;
  members.reserve(context.encoders.size() + 1);
  for (const Encoder& encoder : context.encoders) {
    members.push_back(is_chained ? train_chain(context, encoder, tasks, set, validation)
                                 : train_member(context, encoder, set, validation));
  }
  if (!context.is_main_process()) return {};
  if (recipe.ngrams) members.push_back(train_ngrams(recipe, set, context.training.reporter));
  return {.model = members.size() == 1 ? members.front() : model::make_blend(members)};
}

}  // namespace

model::Model train_member(PipelineContext& context, const Encoder& encoder,
                          const data::TrainingSet& set, const data::EvaluationSet& validation) {
  const auto& [recipe, hardware, reporter, process_group, output_directory] = context.training;
  const int member_number = ++context.member_count;
  const Json fingerprint = make_transformer_fingerprint(recipe, encoder, set, validation);
  CheckpointManager checkpoints = make_checkpoint_manager(context, member_number, fingerprint);
  std::filesystem::path directory;
  if (context.is_main_process())
    directory = context.staging_directory->register_member_path(member_number);

  if (process_group.broadcast_value(std::filesystem::exists(directory)) != 0) {
    reporter.note(std::format("Member {} is already trained.", member_number));
  } else {
    model::Model trained =
        train_transformer(context.training, encoder, set, validation, checkpoints).model;
    trained.provenance.run = fingerprint;
    if (context.is_main_process()) {
      context.staging_directory->save_member(
          member_number, [&](const auto& path) { model::save_model(trained, path); });
    }
  }
  if (!context.is_main_process()) return {};

  // Loading memory-maps the weights, so most embeddings of a finished member stay on disk.
  model::Model member =
      model::load_model(make_directory_source(directory), {.hardware = hardware}, reporter);
  // The fingerprint may contain a private path, so the final model omits it.
  checkpoints.check_fingerprint(std::exchange(member.provenance.run, Json()));
  checkpoints.discard();
  return member;
}

TrainedModel train_ensemble(PipelineContext& context, const data::TrainingSet& set,
                            const data::EvaluationSet& validation,
                            const data::EvaluationSet& calibration_rows) {
  TrainedModel trained = train_uncalibrated(context, set, validation);
  if (!context.is_main_process()) return {};
  const Reporter& reporter = context.training.reporter;
  if (const auto options = context.training.recipe.get_fit_options(); options.is_enabled()) {
    auto [calibrated, predictions] = calibration::fit_on_held_out(
        options, trained.model, calibration_rows, validation, reporter);
    return {.model = std::move(calibrated), .predictions = std::move(predictions)};
  }
  if (trained.predictions.empty()) {
    trained.predictions =
        eval::classify_all(make_classifier(trained.model), validation.texts, reporter);
  }
  return trained;
}

}  // namespace comity::training
