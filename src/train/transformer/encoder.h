#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/file_source.h"
#include "comity/labels.h"
#include "model/transformer.h"

namespace comity::training {

/// What a new transformer takes from a trained classifier besides the encoder's weights.
enum class Inheritance : std::uint8_t {
  /// The logits of the tasks that match, if the recipe has the classifier's kind of head.
  kMatchingLogits,
  /// Those logits; and for the only group's top tier, if it matches no task, that of `toxicity`.
  kMatchingOrToxicityLogits,
  kHeadAndCleaning,  ///< The matching logits with their kind of head, and the cleaning steps.
  kEverything,       ///< The whole classifier, whose scheme must be that of the training set.
};

struct SourceClassifier {
  LabelScheme scheme;
  /// With `Inheritance::kEverything`, training modifies its word embeddings in place.
  model::Transformer transformer;
  Inheritance inheritance = Inheritance::kMatchingLogits;
};

/// The checkpoint from which one transformer starts training.
struct Encoder {
  FileSource files;
  std::optional<SourceClassifier> classifier;  ///< Unset for an encoder without a usable head.
  /// For `init`, identifies the initial weights and anything else that resuming must compare.
  std::string digest;
};

}  // namespace comity::training
