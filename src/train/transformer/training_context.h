#pragma once

#include <filesystem>

#include "comity/hardware.h"
#include "comity/reporter.h"
#include "distributed/process_group.h"
#include "train/config/recipe.h"

namespace comity::training {

/// What all transformers of one run share.
struct TrainingContext {
  Recipe recipe;
  Hardware hardware;
  Reporter reporter;  ///< Silent on ranks above 0.
  distributed::ProcessGroup process_group;
  std::filesystem::path output_directory;  ///< Replaced by the trained model. May be empty.
};

}  // namespace comity::training
