#include "labels/attributes.h"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "base/strings.h"
#include "comity/error.h"
#include "labels/aliases.h"
#include "labels/scheme.h"
#include "labels/spelling.h"

namespace comity::labels {
namespace {

constexpr std::string_view kScoreSource = "score";

struct KnownAttribute {
  std::string_view name;
  std::string_view default_labels;  ///< Space-separated; each stands for all of its aliases.
};

constexpr auto kKnownAttributes = std::to_array<KnownAttribute>({
    {"TOXICITY", kScoreSource},
    {"TOXICITY_FAST", kScoreSource},
    {"SEVERE_TOXICITY", "severe_toxicity"},
    {"IDENTITY_ATTACK", "hate"},
    {"INSULT", "insult"},
    {"PROFANITY", "profanity"},
    {"THREAT", "threat"},
    {"SEXUALLY_EXPLICIT", "sexual"},
    {"FLIRTATION"},
    {"ATTACK_ON_AUTHOR"},
    {"ATTACK_ON_COMMENTER"},
    {"INCOHERENT"},
    {"INFLAMMATORY"},
    {"LIKELY_TO_REJECT"},
    {"OBSCENE", "profanity"},
    {"SPAM", "spam"},
    {"UNSUBSTANTIAL"},
    {"harassment", "harassment insult threat"},
    {"harassment/threatening", "threat"},
    {"hate", "hate"},
    {"hate/threatening"},
    {"illicit"},
    {"illicit/violent"},
    {"self-harm", "self_harm"},
    {"self-harm/instructions"},
    {"self-harm/intent"},
    {"sexual", "sexual"},
    {"sexual/minors"},
    {"violence", "violence"},
    {"violence/graphic"},
});

/// The label's name without the task prefix.
const std::string& get_short_name(const LabelScheme& scheme, const NamedLabel& named) {
  const Task& task = scheme.tasks[named.task_index];
  return task.labels[named.label_index].name == "1" && named.name == task.name
             ? task.name
             : task.labels[named.label_index].name;
}

AttributeSource find_default_source(const LabelScheme& scheme, std::string_view default_labels) {
  AttributeSource source;
  const std::vector<NamedLabel> all_labels = get_named_labels(scheme);
  while (!default_labels.empty()) {
    for (const std::string_view alias : get_aliases(take_until(default_labels, ' '))) {
      std::ranges::copy_if(
          all_labels, std::back_inserter(source.labels), [&](const NamedLabel& named) {
            return !scheme.tasks[named.task_index].labels[named.label_index].benign &&
                   is_same_label(alias, get_short_name(scheme, named));
          });
    }
  }
  return source;
}

AttributeSource parse_attribute_source(const LabelScheme& scheme, const std::string& setting,
                                       std::string_view label_list) {
  AttributeSource source;
  const std::vector<NamedLabel> all_labels = get_named_labels(scheme);
  do {
    const std::string_view name = take_until(label_list, '+');
    const auto matches_name = [&](const NamedLabel& named) {
      const std::string& short_name = get_short_name(scheme, named);
      return is_same_label(name, short_name) ||
             is_same_label(name, scheme.tasks[named.task_index].name + ':' + short_name);
    };
    if (std::ranges::count_if(all_labels, matches_name) != 1) {
      throw InputError(
          std::format("--attribute {}: '{}' must match exactly one label of the model. Use score, "
                      "none, or any of "
                      "{}.",
                      setting, name, join(all_labels | std::views::transform(&NamedLabel::name))));
    }
    if (std::ranges::none_of(source.labels, matches_name)) {
      source.labels.push_back(*std::ranges::find_if(all_labels, matches_name));
    }
  } while (!label_list.empty());
  return source;
}

}  // namespace

std::vector<NamedLabel> get_named_labels(const LabelScheme& scheme) {
  std::vector<NamedLabel> named;
  for (std::size_t task_index = 0; task_index < scheme.tasks.size(); ++task_index) {
    const Task& task = scheme.tasks[task_index];
    // Label 1 of a pretrained classifier's identity task is benign, but the task is still binary.
    if (std::ranges::equal(task.labels, make_binary_task(task.name).labels, {}, &Label::name,
                           &Label::name) &&
        task.labels.front().benign) {
      named.push_back({task.name, task_index, 1});
      continue;
    }
    const std::string prefix = scheme.tasks.size() == 1 ? "" : task.name + ':';
    for (int label_index = 0; label_index < std::ssize(task.labels); ++label_index) {
      named.push_back({prefix + task.labels[label_index].name, task_index, label_index});
    }
  }
  return named;
}

float AttributeSource::compute_probability(const Prediction& prediction) const {
  if (labels.empty()) return prediction.score;
  std::vector<float> sums(prediction.scores.size());
  for (const NamedLabel& named : labels) {
    sums[named.task_index] += prediction.scores[named.task_index][named.label_index];
  }
  return std::min(1.0F, std::ranges::max(sums));
}

bool AttributeSource::is_flagged(const Prediction& prediction, bool uses_task_thresholds) const {
  const auto is_predicted = [&](const NamedLabel& named) {
    return prediction.labels[named.task_index] == named.label_index;
  };
  if (labels.empty()) return prediction.flagged;
  return (prediction.flagged || uses_task_thresholds) && std::ranges::any_of(labels, is_predicted);
}

std::string AttributeSource::to_string() const {
  if (labels.empty()) return std::string(kScoreSource);
  return join(labels | std::views::transform(&NamedLabel::name), "+");
}

std::vector<std::string_view> get_attribute_names(ApiKind api) {
  std::vector<std::string_view> names;
  for (const KnownAttribute& attribute : kKnownAttributes) {
    const bool is_uppercase = attribute.name.front() <= 'Z';
    if (is_uppercase == (api == ApiKind::kPerspective)) names.push_back(attribute.name);
  }
  return names;
}

std::string describe_attributes(const AttributeMap& attributes, ApiKind api) {
  std::vector<std::string> pairs;
  for (const std::string_view name : get_attribute_names(api)) {
    if (const auto match = attributes.find(name); match != attributes.end()) {
      pairs.push_back(match->first + '=' + match->second.to_string());
    }
  }
  return pairs.empty() ? "none" : join(pairs);
}

AttributeMap map_attributes(const LabelScheme& scheme, std::span<const std::string> settings) {
  AttributeMap attributes;
  for (const auto& [name, default_labels] : kKnownAttributes) {
    if (default_labels == kScoreSource) {
      attributes.emplace(name, AttributeSource{});
    } else if (AttributeSource source = find_default_source(scheme, default_labels);
               !source.labels.empty()) {
      attributes.emplace(name, std::move(source));
    }
  }
  for (const std::string& setting : settings) {
    std::string_view source = setting;
    const std::string name(take_until(source, '='));
    if (!std::ranges::contains(kKnownAttributes, name, &KnownAttribute::name)) {
      throw InputError(
          std::format("--attribute {}: write NAME=SOURCE, where NAME is one of {}.", setting,
                      join(kKnownAttributes | std::views::transform(&KnownAttribute::name))));
    }
    if (source == "none") {
      attributes.erase(name);
    } else {
      attributes[name] = source == kScoreSource ? AttributeSource{}
                                                : parse_attribute_source(scheme, setting, source);
    }
  }
  return attributes;
}

}  // namespace comity::labels
