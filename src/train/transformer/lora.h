#pragma once

#include <optional>
#include <string>

#include "model/transformer.h"
#include "train/config/recipe.h"
#include "train/transformer/training_context.h"

namespace comity::training {

/// If a saved adapter could not open `base` later, returns the reason and the remedy, to follow
/// the word "since".
std::optional<std::string> find_base_model_problem(const FileSource& base,
                                                   const TrainingContext& context);

/// Prepares `transformer` for training: adds new adapters if the recipe's `lora_rank` is above 0.
/// An adapter that it was loaded with is already merged, and is forgotten.
void initialize_adapters(model::Transformer& transformer, const Recipe& recipe);

/// Gives `transformer` the trained `network`. Adapters are merged, and kept separately for saving.
void set_trained_network(model::Transformer& transformer, nn::Network network,
                         const TrainingContext& context);

}  // namespace comity::training
