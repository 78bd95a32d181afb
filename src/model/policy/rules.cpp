#include "model/policy/rules.h"

#include <algorithm>
#include <format>
#include <utility>

#include "base/ascii.h"
#include "labels/spelling.h"
#include "model/document_scoring.h"
#include "text/quotes.h"

namespace comity::model {
namespace {

/// Replaces the elements of `rules` that have the source of one of `overrides[name]`, and appends
/// the other overrides.
void apply_threshold_overrides(const ThresholdOverrides& overrides, std::string_view name,
                               std::vector<const ThresholdRule*>& rules) {
  const auto entry = overrides.find(name);
  if (entry == overrides.end()) return;
  for (const ThresholdRule& rule : entry->second) {
    const auto match = std::ranges::find(rules, rule.source, &ThresholdRule::source);
    if (match == rules.end()) {
      rules.push_back(&rule);
    } else {
      *match = &rule;
    }
  }
}

std::vector<const ThresholdRule*> select_threshold_rules(const PolicyRules& policy,
                                                         const PostContext& context) {
  std::vector<const ThresholdRule*> rules;
  rules.reserve(policy.thresholds.size());
  for (const ThresholdRule& rule : policy.thresholds) rules.push_back(&rule);
  if (!policy.languages.empty()) {
    const std::string tag = normalize_context_name(context.language, /*is_language=*/true);
    for (std::size_t end = 1; end <= tag.size(); ++end) {
      if (end == tag.size() || tag[end] == '-')
        apply_threshold_overrides(policy.languages, std::string_view(tag).substr(0, end), rules);
    }
  }
  if (!policy.communities.empty()) {
    apply_threshold_overrides(policy.communities,
                              normalize_context_name(context.community, /*is_language=*/false),
                              rules);
  }
  return rules;
}

}  // namespace

std::string normalize_context_name(std::string_view name, bool is_language) {
  while (!name.empty() && is_ascii_space(name.front())) name.remove_prefix(1);
  while (!name.empty() && is_ascii_space(name.back())) name.remove_suffix(1);
  std::string normalized = labels::fold_case(name);
  if (is_language) std::ranges::replace(normalized, '_', '-');
  return normalized;
}

MaskedPost PolicyRules::mask_post(std::string_view post) const {
  std::vector<Span> spans = terms.find_allowed_spans(post);
  if (ignore_quotes) spans.append_range(text::find_block_quotes(post));
  return {post, std::move(spans)};
}

void PolicyRules::complete_prediction(std::string_view post, const MaskedPost& masked_post,
                                      const PostContext& context, Prediction& prediction) const {
  masked_post.restore_spans(prediction);
  prediction.empty = is_blank(post);
  prediction.decision = make_decision(post, context, prediction);
}

Decision PolicyRules::make_decision(std::string_view post, const PostContext& context,
                                    const Prediction& prediction) const {
  Decision decision;
  const auto add_reason = [&](Action action, const std::string& reason) {
    if (action < decision.action) return;
    if (std::exchange(decision.action, action) < action) decision.reasons.clear();
    decision.reasons.push_back(reason);
  };
  const MaskedPost unquoted(post,
                            ignore_quotes ? text::find_block_quotes(post) : std::vector<Span>());
  for (const std::string_view term : terms.find_blocked_terms(unquoted.get_text()))
    add_reason(Action::kRemove, "block_terms:" + std::string(term));
  for (const ThresholdRule* rule : select_threshold_rules(*this, context)) {
    const double probability = rule->source.compute_probability(prediction);
    if (rule->remove && probability >= rule->remove) {
      add_reason(Action::kRemove, rule->key);
    } else if (rule->review && probability >= rule->review) {
      add_reason(Action::kReview, rule->key);
    }
  }
  return decision;
}

void PolicyRules::warn_of_missing_context(std::span<const PostContext> contexts,
                                          const Reporter& reporter) const {
  const auto check_field = [&](const ThresholdOverrides& overrides,
                               const std::string PostContext::* field, std::string_view name) {
    if (overrides.empty() || !std::ranges::all_of(contexts, &std::string::empty, field)) return;
    reporter.warn(std::format(
        "The policy has thresholds per {0}, but the posts have no {0}. Name its column with "
        "--{0}-column.",
        name));
  };
  check_field(languages, &PostContext::language, "language");
  check_field(communities, &PostContext::community, "community");
}

}  // namespace comity::model
