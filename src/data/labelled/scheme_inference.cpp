#include "data/labelled/scheme_inference.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>
#include <utility>

#include "comity/error.h"
#include "labels/spelling.h"

namespace comity::data {
namespace {

using labels::kUnknown;
using Patterns = std::map<Combination, std::size_t>;

constexpr std::size_t kMaxCombinations = 5000;

void check_combination_count(std::size_t combinations, const LabelColumn& top) {
  if (combinations <= kMaxCombinations) return;
  throw InputError(std::format(
      "The tiers below '{}' form more than the limit of {} combinations of labels. Choose fewer "
      "columns with --label-columns.",
      top.name, kMaxCombinations));
}

/// Whether `a` and `b` agree in every tier where both are known.
bool are_compatible(const Combination& a, const Combination& b) {
  return std::ranges::equal(a, b, [](int x, int y) { return x == y || x < 0 || y < 0; });
}

/// The candidate labels for the unknown `tier` of `pattern`: those of compatible rows, or else all
/// that satisfy the hierarchy.
std::set<int> find_imputation_candidates(const Combination& pattern, std::size_t tier,
                                         const Patterns& patterns, const LabelColumn& top,
                                         const LabelColumn& column) {
  std::set<int> candidates;
  for (const auto& [other, rows] : patterns) {
    const bool has_same_top = other.front() == pattern.front();
    if (other[tier] != kUnknown && has_same_top && are_compatible(pattern, other))
      candidates.insert(other[tier]);
  }
  if (!candidates.empty()) return candidates;
  const bool benign = tier > 0 && top.labels[pattern.front()].benign;
  for (int label = 0; std::cmp_less(label, column.labels.size()); ++label) {
    if (column.labels[label].benign == benign) candidates.insert(label);
  }
  return candidates;
}

std::vector<Combination> find_combinations(const std::vector<LabelColumn>& columns,
                                           const Tiers& tiers) {
  const LabelColumn& top = columns[tiers.front()];
  const Patterns patterns = count_patterns(columns, tiers);
  check_combination_count(patterns.size(), top);
  std::vector<Combination> complete;
  for (const auto& [pattern, rows] : patterns) {
    if (!std::ranges::contains(pattern, kUnknown)) complete.push_back(pattern);
  }

  std::set<Combination> combinations(complete.begin(), complete.end());
  // A label that an initial model contributed has no rows.
  for (int label = 0; tiers.size() == 1 && std::cmp_less(label, top.labels.size()); ++label)
    combinations.insert(Combination{label});
  std::vector<Combination> pending;
  for (const Combination& pattern : std::views::keys(patterns)) {
    const auto is_compatible = [&](const Combination& other) {
      return are_compatible(pattern, other);
    };
    if (std::ranges::none_of(complete, is_compatible)) pending.push_back(pattern);
  }
  while (!pending.empty()) {
    Combination pattern = std::move(pending.back());
    pending.pop_back();
    const std::size_t unknown_tier = std::ranges::find(pattern, kUnknown) - pattern.begin();
    if (unknown_tier == pattern.size()) {
      combinations.insert(pattern);
      check_combination_count(combinations.size(), top);
      continue;
    }
    for (const int label : find_imputation_candidates(pattern, unknown_tier, patterns, top,
                                                      columns[tiers[unknown_tier]])) {
      pending.push_back(pattern);
      pending.back()[unknown_tier] = label;
    }
  }
  return {combinations.begin(), combinations.end()};
}

}  // namespace

Patterns count_patterns(const std::vector<LabelColumn>& columns, const Tiers& tiers) {
  Patterns patterns;
  Combination pattern(tiers.size());
  for (std::size_t row = 0; row < columns[tiers.front()].values.size(); ++row) {
    for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
      pattern[tier] = std::max(columns[tiers[tier]].values[row], kUnknown);
    }
    ++patterns[pattern];
  }
  patterns.erase(Combination(tiers.size(), kUnknown));
  return patterns;
}

LabelScheme infer_scheme(const std::vector<LabelColumn>& columns,
                         const std::vector<Tiers>& groups) {
  LabelScheme scheme;
  for (const LabelColumn& column : columns) {
    Task& task = scheme.tasks.emplace_back(Task{.name = column.name});
    for (const ColumnLabel& label : column.labels) {
      // A prediction of NULL would read as no prediction.
      task.labels.push_back(
          {.name = labels::is_missing(label.name) ? "NONE" : label.name, .benign = label.benign});
    }
  }
  for (const Tiers& tiers : groups) {
    scheme.groups.push_back({.tasks = tiers, .combinations = find_combinations(columns, tiers)});
  }
  return scheme;
}

}  // namespace comity::data
