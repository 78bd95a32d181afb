#pragma once

#include <string_view>

#include "comity/labels.h"
#include "labels/attributes.h"

namespace comity::model {

/// The model output that a key of a policy's thresholds names: `score`, a task, a harmful label, or
/// `TASK:LABEL`, in this order of precedence. A task stands for all of its harmful labels. Throws
/// `InputError` with a clause that lists the valid keys.
labels::AttributeSource resolve_threshold_key(const LabelScheme& scheme, std::string_view key);

}  // namespace comity::model
