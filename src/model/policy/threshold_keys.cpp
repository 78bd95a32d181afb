#include "model/policy/threshold_keys.h"

#include <algorithm>
#include <format>
#include <string>
#include <vector>

#include "base/strings.h"
#include "comity/error.h"
#include "labels/spelling.h"

namespace comity::model {

labels::AttributeSource resolve_threshold_key(const LabelScheme& scheme, std::string_view key) {
  if (labels::is_same_label(key, "score")) return {};
  labels::AttributeSource task_source;
  labels::AttributeSource label_source;
  std::vector<std::string> valid_keys{"score"};
  for (const labels::NamedLabel& named : labels::get_named_labels(scheme)) {
    const Task& task = scheme.tasks[named.task_index];
    const Label& label = task.labels[named.label_index];
    const bool is_binary = label.name == "1" && named.name == task.name;
    if (label.benign && !is_binary) continue;
    if (labels::is_same_label(key, task.name)) task_source.labels.push_back(named);
    if (labels::is_same_label(key, label.name) ||
        labels::is_same_label(key, task.name + ':' + label.name))
      label_source.labels.push_back(named);
    if (!std::ranges::contains(valid_keys, task.name)) valid_keys.push_back(task.name);
    if (!is_binary) valid_keys.push_back(named.name);
  }
  if (!task_source.labels.empty()) return task_source;
  if (label_source.labels.size() == 1) return label_source;
  throw InputError(std::format("'{}' {}. Use one of: {}", key,
                               label_source.labels.empty()
                                   ? "is not a task or a harmful label of the model"
                                   : "is a label of several tasks",
                               join(valid_keys)));
}

}  // namespace comity::model
