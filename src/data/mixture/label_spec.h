#pragma once

#include <vector>

#include "base/toml_section.h"
#include "data/mixture/spec.h"

// Parses the parts of a mixture file that define tasks and labels.

namespace comity::data {

/// Parses the key `tasks` of `root`.
LabelScheme parse_mixture_tasks(const TomlSection& root);

/// Parses the key `implies` of `root`.
std::vector<TaskImplication> parse_implications(const TomlSection& root, const LabelScheme& scheme);

/// Parses the key `labels` of `source`.
std::vector<LabelRule> parse_label_rules(const TomlSection& source, const LabelScheme& scheme);

}  // namespace comity::data
