#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "comity/classifier.h"
#include "comity/labels.h"

namespace comity {

namespace model {
struct PolicyRules;
}  // namespace model

/// The policy of a command. At most one field may be set.
struct PolicyOptions {
  std::filesystem::path file;       ///< As for `Policy::load`.
  std::optional<double> threshold;  ///< As for `Policy::from_threshold`.

  [[nodiscard]] bool is_set() const { return !file.empty() || threshold.has_value(); }
};

/// A classifier with the rules that turn its scores into actions; docs/policies.md describes them.
/// Thread-safe, and cheap to copy.
class Policy {
 public:
  /// Reads a TOML file. Throws `InputError`, with the line, for invalid TOML, an unknown key, or a
  /// task or label that `classifier` lacks.
  static Policy load(const Classifier& classifier, const std::filesystem::path& file);

  /// As `load`, from the contents of a file. Errors name it as `source_name`.
  static Policy parse(const Classifier& classifier, std::string_view toml,
                      const std::string& source_name = "policy");

  /// Reviews the posts whose `score` is at least `threshold`, which also replaces the model's
  /// thresholds for `flagged` and the labels. Throws `InputError` unless it is from 0 to 1.
  static Policy from_threshold(const Classifier& classifier, double threshold);

  /// `nullopt` if no option is set. Throws `InputError` if both are.
  static std::optional<Policy> from_options(const Classifier& classifier,
                                            const PolicyOptions& options);

  [[nodiscard]] const Classifier& get_classifier() const { return classifier_; }

  /// Masks quotes and allowed terms, scores the rest as `Classifier::classify` does, and sets each
  /// `decision`. Spans refer to the original posts. `contexts` is empty or has one element per
  /// post; otherwise it throws `InputError`.
  [[nodiscard]] std::vector<Prediction> classify(std::span<const std::string> posts,
                                                 std::span<const PostContext> contexts = {}) const;

  /// As `classify`, with `Classifier::explain`.
  [[nodiscard]] std::vector<Prediction> explain(std::span<const std::string> posts,
                                                std::span<const PostContext> contexts = {}) const;

  /// Internal to the library.
  [[nodiscard]] const model::PolicyRules& get_rules() const { return *rules_; }

 private:
  Policy(Classifier classifier, std::shared_ptr<const model::PolicyRules> rules);

  Classifier classifier_;
  std::shared_ptr<const model::PolicyRules> rules_;
};

}  // namespace comity
