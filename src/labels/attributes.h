#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "comity/labels.h"

// "Attribute" covers both Perspective's attributes (uppercase) and OpenAI's categories (lowercase),
// so one table holds both.

namespace comity::labels {

/// A label with its name in the compatible APIs: the task's name for label 1 of a binary task, the
/// label's name if the model has one task, and otherwise TASK:LABEL.
struct NamedLabel {
  std::string name;
  std::size_t task_index = 0;
  int label_index = 0;

  bool operator==(const NamedLabel&) const = default;
};

/// Every label except label 0 of binary tasks.
std::vector<NamedLabel> get_named_labels(const LabelScheme& scheme);

/// The model outputs from which an attribute is computed.
struct AttributeSource {
  std::vector<NamedLabel> labels;  ///< Empty for the overall score.

  /// Sums the probabilities of `labels` within each task, and returns the largest sum.
  [[nodiscard]] float compute_probability(const Prediction& prediction) const;

  /// Whether the post is flagged and, unless `labels` is empty, one of them is predicted. With
  /// `uses_task_thresholds`, a predicted label is sufficient.
  [[nodiscard]] bool is_flagged(const Prediction& prediction, bool uses_task_thresholds) const;

  /// In the syntax of `--attribute`.
  [[nodiscard]] std::string to_string() const;

  bool operator==(const AttributeSource&) const = default;
};

/// The attributes that a model supports.
using AttributeMap = std::map<std::string, AttributeSource, std::less<>>;

enum class ApiKind { kPerspective, kOpenAi };

/// All attributes of `api`, supported or not.
std::vector<std::string_view> get_attribute_names(ApiKind api);

/// The supported attributes of `api`, as "NAME=SOURCE, ...".
std::string describe_attributes(const AttributeMap& attributes, ApiKind api);

/// The default mapping for `scheme`, overridden by `settings`. Each setting is NAME=score,
/// NAME=none or NAME=LABEL+LABEL...; an invalid one throws `InputError`.
AttributeMap map_attributes(const LabelScheme& scheme, std::span<const std::string> settings);

}  // namespace comity::labels
