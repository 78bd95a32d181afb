#include "train/pipeline/continuation/initial_model.h"

#include <algorithm>
#include <format>
#include <memory>
#include <string>
#include <utility>

#include "base/strings.h"
#include "comity/error.h"
#include "hub/builtin.h"
#include "hub/open.h"
#include "model/blend.h"
#include "model/cascade.h"
#include "model/composite.h"
#include "train/pipeline/encoders.h"

namespace comity::training {
namespace {

/// The transformer models that represent `model`: those of every member of a blend, of the last
/// stage of a cascade that has any, or of the top tier of a chain.
std::vector<model::Model> find_transformer_models(const model::Model& model) {
  if (model::get_transformer(*model.scorer) != nullptr) return {model};
  std::vector<model::Model> models;
  for (const model::Model& member : model::get_member_models(model)) {
    std::vector<model::Model> member_models = find_transformer_models(member);
    if (model::is_blend(model)) {
      models.append_range(member_models);
    } else if (models.empty() || (model::is_cascade(model) && !member_models.empty())) {
      models = std::move(member_models);
    }
  }
  return models;
}

bool has_ngram_model(const model::Model& model) {
  const auto members = model::get_member_models(model);
  return members.empty() ? model::get_transformer(*model.scorer) == nullptr
                         : std::ranges::any_of(members, has_ngram_model);
}

/// Keeps the latest `max_count` records of the `initial_model` chain, and its oldest one. Each
/// record nests one level deeper in `comity.json`, and `read_json` limits the depth.
std::shared_ptr<const model::Provenance> truncate_history(model::Provenance provenance,
                                                          int max_count) {
  auto& ancestor = provenance.initial_model;
  if (ancestor && max_count > 1) ancestor = truncate_history(*ancestor, max_count - 1);
  while (max_count == 1 && ancestor && ancestor->initial_model) ancestor = ancestor->initial_model;
  return std::make_shared<const model::Provenance>(std::move(provenance));
}

void reject_structure_changes(const Recipe& recipe) {
  const auto reject = [&](std::string_view key, std::int64_t value) {
    throw InputError(std::format(
        "{} = {} would change the structure of {}, which --init keeps because the model has all of "
        "the data's tasks. Remove that setting, or add --set keep_other_tasks=false.",
        key, value, recipe.init));
  };
  if (recipe.folds > 1) reject("folds", recipe.folds);
  if (recipe.encoder_layers > 0) reject("encoder_layers", recipe.encoder_layers);
}

Recipe make_continuation_recipe(Recipe recipe, const TrainOptions& options,
                                const data::TrainingSet& set, const Reporter& reporter) {
  constexpr int kMinValidationRowCount = 20;
  if (options.recipe == "default") {
    recipe = load_recipe("continue", options.settings);
    reporter.note("Using the recipe continue, which is the default for updating a model.");
  }
  reject_structure_changes(recipe);
  // The targets are distributions over the model's own combinations, in its own order.
  recipe.loss = Loss::kCrossEntropy;
  recipe.class_weights = ClassWeights::kNone;
  if (!set.dev.texts.empty()) {
    // Corrections are not a random sample, so calibration uses the dev rows even if their label
    // distribution differs.
    recipe.validation_share = 0;
  } else if (options.validate && recipe.validation_share > 0 &&
             recipe.get_selection_metric() == EpochSelection::kLast &&
             recipe.validation_share * set.texts.size() < kMinValidationRowCount) {
    reporter.note(std::format("No rows are held out of only {}. Pass --dev FILE to validate.",
                              format_count(set.texts.size(), "post")));
    recipe.validation_share = 0;
  }
  return recipe;
}

void report_continuation(const Continuation& continuation, const std::string& name,
                         const LabelScheme& data_scheme, const Reporter& reporter) {
  const LabelScheme& scheme = continuation.model.scheme;
  reporter.note(std::format("Kept the head of {} for: {}. No task is new.", name,
                            describe_mappings(continuation.mappings, data_scheme, scheme)));
  const std::string other_tasks =
      list_unmapped_tasks(scheme, continuation.mappings, &TaskMapping::model_task);
  if (other_tasks.empty()) return;
  reporter.note(std::format("Also kept, with the model's own scores as targets: {}.", other_tasks));
}

/// As a starting point, the built-in model replaces `encoder`, so the recipe's settings apply. An
/// explicit `init` keeps the model's head and cleaning, which is the same if the recipe has both.
Inheritance select_inheritance(const Recipe& recipe, const model::Transformer& transformer) {
  const bool has_same_settings = recipe.head == transformer.network.config.head &&
                                 recipe.cleaning == transformer.cleaner.get_steps();
  return hub::is_builtin_name(recipe.init) && (!recipe.keep_other_tasks || has_same_settings)
             ? Inheritance::kMatchingOrToxicityLogits
             : Inheritance::kHeadAndCleaning;
}

/// Prepares an ordinary run on the data's tasks from the transformers of `model`.
void transfer_encoders(PipelineContext& context, const model::Model& model,
                       const std::string& revision) {
  Recipe& recipe = context.training.recipe;
  const Reporter& reporter = context.training.reporter;
  for (const model::Model& member : find_transformer_models(model)) {
    const model::Transformer& transformer = *model::get_transformer(*member.scorer);
    Encoder& encoder = context.encoders.emplace_back(
        make_initial_encoder(member.scheme, transformer, select_inheritance(recipe, transformer)));
    encoder.files.revision = revision;
    check_layer_count(recipe, encoder.files);
  }
  recipe.encoders.assign(context.encoders.size(), recipe.init);
  if (!context.encoders.empty()) {
    if (has_ngram_model(model) && recipe.ngrams)
      reporter.note("The n-gram member is trained anew, with the vocabulary of the new data.");
    return;
  }
  reporter.warn(std::format(
      "{} has only n-grams, which share no weights between tasks, so none of its heads is kept and "
      "a new n-gram model is trained. To update it, select its own tasks with --label-columns.",
      recipe.init));
  recipe.ngrams = true;
  recipe.init = kNoInit;
  context.initial_provenance.reset();
}

}  // namespace

std::optional<Continuation> apply_initial_model(PipelineContext& context,
                                                const TrainOptions& options,
                                                const data::TrainingSet& set) {
  Recipe& recipe = context.training.recipe;
  const Reporter& reporter = context.training.reporter;
  const FileSource files = hub::open_model(recipe.init, reporter);
  Continuation continuation{.model =
                                model::load_model(files, make_load_options(options), reporter)};
  const model::Model& model = continuation.model;
  constexpr int kMaxHistoryCount = 20;
  context.initial_provenance = truncate_history(model.provenance, kMaxHistoryCount);
  continuation.mappings = map_tasks(set.scheme, model.scheme);
  const bool has_all_labels = covers_all_labels(continuation.mappings, set.scheme);
  if (!recipe.keep_other_tasks || !has_all_labels) {
    const bool drops_tasks =
        !list_unmapped_tasks(model.scheme, continuation.mappings, &TaskMapping::model_task).empty();
    if (recipe.keep_other_tasks && !continuation.mappings.empty() && drops_tasks) {
      reporter.warn(std::format(
          "The data has a task or label that {} lacks, so the new model has only the data's tasks. "
          "To keep the others, select only its tasks with --label-columns.",
          recipe.init));
    }
    transfer_encoders(context, model, files.revision);
    return std::nullopt;
  }

  report_continuation(continuation, recipe.init, set.scheme, reporter);
  recipe = make_continuation_recipe(recipe, options, set, reporter);
  if (!find_transformer_models(model).empty()) context.encoders.push_back({.files = files});
  recipe.encoders.assign(context.encoders.size(), recipe.init);
  recipe.ngrams = has_ngram_model(model);
  return continuation;
}

}  // namespace comity::training
