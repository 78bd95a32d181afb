#pragma once

#include <memory>
#include <optional>
#include <string>

#include "comity/classifier.h"
#include "comity/server.h"
#include "labels/attributes.h"
#include "serve/job.h"
#include "serve/language_check.h"

namespace comity::serve {

/// A loaded model. A request keeps the one that it started with, even across a reload.
struct ServedModel {
  std::string name;  ///< The hub name, or the directory's base name so that no path is disclosed.
  Classifier classifier;
  labels::AttributeMap attributes;
  ScoringFunctions classify;
  ScoringFunctions explain;
  std::unique_ptr<LanguageCheck> language_check;
  std::string content_hash;  ///< `classifier.get_content_hash()`.
  std::optional<Policy> policy;
};

/// Loads the model, scores a warm-up post, and logs the attribute mapping. Throws `Error`.
std::shared_ptr<const ServedModel> load_served_model(const ServerOptions& options,
                                                     const Reporter& reporter);

}  // namespace comity::serve
