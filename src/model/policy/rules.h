#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "comity/classifier.h"
#include "labels/attributes.h"
#include "model/policy/masked_post.h"
#include "model/policy/term_lists.h"

namespace comity::model {

/// The minimum probabilities of one model output at which a post is reviewed and removed.
struct ThresholdRule {
  std::string key;  ///< As the policy spells it.
  labels::AttributeSource source;
  std::optional<double> review;
  std::optional<double> remove;
};

using ThresholdRules = std::vector<ThresholdRule>;

/// By the `normalize_context_name` of a language or a community.
using ThresholdOverrides = std::map<std::string, ThresholdRules, std::less<>>;

/// Trims and case-folds `name`. For a language tag, it also replaces `_` with `-`.
std::string normalize_context_name(std::string_view name, bool is_language);

/// The contents of a policy, resolved against one label scheme. Its methods are thread-safe.
struct PolicyRules {
  bool ignore_quotes = false;
  TermLists terms;
  ThresholdRules thresholds;
  ThresholdOverrides languages;
  ThresholdOverrides communities;

  /// The text to score: `post` without its allowed terms and ignored quotes.
  [[nodiscard]] MaskedPost mask_post(std::string_view post) const;

  /// Turns the prediction for `masked_post` into that for `post`, and sets its `decision`.
  void complete_prediction(std::string_view post, const MaskedPost& masked_post,
                           const PostContext& context, Prediction& prediction) const;

  /// `prediction` must be for `mask_post(post)`.
  [[nodiscard]] Decision make_decision(std::string_view post, const PostContext& context,
                                       const Prediction& prediction) const;

  /// Warns of overrides that cannot apply, because no element of `contexts` has their field.
  void warn_of_missing_context(std::span<const PostContext> contexts,
                               const Reporter& reporter) const;
};

/// Throws `InputError` with `source_name` and the line.
PolicyRules parse_policy_rules(std::string_view text, const std::string& source_name,
                               const Classifier& classifier);

}  // namespace comity::model
