#include "train/pipeline/continuation/update_model.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/blend.h"
#include "model/chunked_scoring.h"
#include "model/composite.h"
#include "train/ngram/update.h"
#include "train/pipeline/continuation/targets.h"
#include "train/pipeline/encoders.h"
#include "train/pipeline/ensemble.h"
#include "train/pipeline/fingerprint.h"
#include "train/transformer/head_transfer.h"

// Members are trained on their calibrated outputs. Uncalibrated ones are biased by the class
// weights of the first training, so fitting those to labels would invalidate the calibration.

namespace comity::training {
namespace {

/// Scores whole posts, as training reads them, without splitting them into sentences.
std::vector<labels::Scores> score_training_posts(const model::Model& model,
                                                 std::span<const std::string> posts,
                                                 const Reporter& reporter) {
  return model::score_in_chunks(posts, reporter, [&](std::span<const std::string> chunk) {
    return model.score_texts(std::vector<std::string_view>(chunk.begin(), chunk.end()));
  });
}

model::Model update_transformer(PipelineContext& context, model::Model model,
                                std::span<const TaskMapping> mappings, const data::TrainingSet& set,
                                const data::EvaluationSet& validation) {
  const auto& [recipe, hardware, reporter, process_group, output_directory] = context.training;
  model::Transformer transformer = *model::get_transformer(*model.scorer);
  model.scorer.reset();  // Frees its packed weights.
  // The targets must be the scores of the truncated posts that training reads.
  const std::int64_t window_tokens = transformer.window_tokens;
  transformer.window_tokens = std::min(window_tokens, recipe.max_tokens);
  const auto long_posts = std::exchange(transformer.long_posts, model::LongPosts::kCut);
  transformer.int8_check.reset();
  fold_calibration(model.calibration, transformer);

  std::vector<labels::Scores> scores = score_training_posts(
      {.scheme = model.scheme, .scorer = model::make_scorer(transformer, model.scheme, hardware)},
      set.texts, reporter);
  Encoder encoder = make_initial_encoder(model.scheme, transformer, Inheritance::kEverything);
  encoder.digest += compute_dataset_digest(set, validation);
  const model::Model trained = train_member(
      context, encoder, make_correction_set(set, mappings, model.scheme, std::move(scores)),
      map_evaluation_set(validation, mappings, set.scheme, model.scheme));
  if (!context.is_main_process()) return model;

  transformer = *model::get_transformer(*trained.scorer);
  transformer.window_tokens = window_tokens;
  transformer.long_posts = long_posts;
  fold_calibration(invert_calibration(model.calibration), transformer);
  model.scorer = model::make_scorer(std::move(transformer), model.scheme, hardware, reporter);
  model.provenance = trained.provenance;
  model.read_training_log = trained.read_training_log;
  return model;
}

model::Model update_ngram_model(const TrainingContext& context, model::Model model,
                                std::span<const TaskMapping> mappings,
                                const data::TrainingSet& set) {
  const std::vector<labels::Scores> scores =
      score_training_posts(model, set.texts, context.reporter);
  std::vector<std::size_t> groups;
  groups.reserve(mappings.size());
  for (const TaskMapping& mapping : mappings)
    groups.push_back(find_group_index(model.scheme, mapping.model_task));
  model.scorer = model::make_scorer(
      update_ngrams(model::copy_ngram_model(*model.scorer), model.calibration,
                    make_correction_set(set, mappings, model.scheme, scores), scores, groups,
                    context.recipe.ngram_penalty, context.reporter),
      model.scheme);
  model.provenance = {};
  return model;
}

}  // namespace

model::Model update_model(PipelineContext& context, model::Model model,
                          std::span<const TaskMapping> mappings, const data::TrainingSet& set,
                          const data::EvaluationSet& validation) {
  if (mappings.empty()) return model;
  if (model::get_transformer(*model.scorer) != nullptr)
    return update_transformer(context, std::move(model), mappings, set, validation);
  const auto* composite = dynamic_cast<const model::Composite*>(model.scorer.get());
  if (composite == nullptr) {
    if (!context.is_main_process()) return model;
    return update_ngram_model(context.training, std::move(model), mappings, set);
  }

  std::vector<model::Model> members;
  model.provenance = {};
  for (const model::Model& member : composite->get_members()) {
    members.push_back(update_model(
        context, member, map_to_member(mappings, model.scheme, member.scheme), set, validation));
    if (model::is_blend(model)) model.provenance.members.push_back(members.back().provenance);
  }
  model.scorer = composite->replace_members(std::move(members));
  return model;
}

}  // namespace comity::training
