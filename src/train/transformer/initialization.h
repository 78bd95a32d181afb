#pragma once

#include "data/training_set.h"
#include "model/transformer.h"
#include "nn/device_config.h"
#include "train/config/recipe.h"
#include "train/data/batch_loader.h"
#include "train/transformer/encoder.h"
#include "train/transformer/training_context.h"

namespace comity::training {

/// `set` with the recipe's `harmless_mentions` added, and its combinations in logit order.
data::TrainingSet prepare_training_set(const Recipe& recipe, const data::TrainingSet& set);

/// Loads `encoder` with a head for the tasks of `set`, which is new except for what it inherits.
model::Transformer initialize_transformer(const TrainingContext& context, const Encoder& encoder,
                                          const data::TrainingSet& set);

/// The device that all ranks train on: the CPU if any rank's GPU fails its self-check on the first
/// batch. Throws `InputError` if the ranks' encoders or device types differ.
nn::DeviceConfig select_training_device(const TrainingContext& context,
                                        model::Transformer& transformer, BatchLoader& loader);

}  // namespace comity::training
