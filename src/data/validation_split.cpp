#include <algorithm>
#include <format>
#include <map>
#include <string_view>
#include <tuple>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "base/strings.h"
#include "comity/error.h"
#include "data/audit/duplicates.h"
#include "data/back_translation.h"
#include "data/training_set.h"

namespace comity::data {
namespace {

std::optional<OriginalPost> find_original(const TrainingSet& set, std::size_t row) {
  return set.ids.empty() ? std::nullopt : parse_back_translation_id(set.ids[row]);
}

/// Rows with the same loose hash, which are assigned to the same split.
struct DuplicateGroup {
  const labels::LabelIds* stratum;  ///< The minimum of the rows' label ids.
  std::uint64_t sort_key;
  std::vector<std::size_t> rows;
};

/// The groups eligible for validation, sorted by stratum and shuffled within each by `seed`.
std::vector<DuplicateGroup> shuffle_duplicate_groups(const TrainingSet& set, std::uint64_t seed) {
  const std::vector<Fingerprint> fingerprints = compute_fingerprints(set.texts);
  std::vector<DuplicateGroup> duplicate_groups;
  for (std::vector<std::size_t>& rows : DuplicateIndex(fingerprints).get_groups()) {
    std::erase_if(rows, [&](std::size_t row) { return find_original(set, row).has_value(); });
    if (rows.empty()) continue;
    const std::size_t minimum =
        std::ranges::min(rows, {}, [&](std::size_t row) -> auto& { return set.label_ids[row]; });
    duplicate_groups.push_back({&set.label_ids[minimum],
                                combine_hash(seed, fingerprints[minimum].loose_hash),
                                std::move(rows)});
  }
  std::ranges::sort(duplicate_groups, {},
                    [](const DuplicateGroup& b) { return std::tie(*b.stratum, b.sort_key); });
  return duplicate_groups;
}

std::vector<bool> select_validation_rows(const TrainingSet& set, double fraction,
                                         std::uint64_t seed) {
  // Patterns are counted per label group, so that a rare mix of independent labels can still be
  // held out.
  using Pattern = std::pair<const Group*, Combination>;
  const auto count_group_patterns = [&](const DuplicateGroup& duplicates,
                                        std::map<Pattern, std::size_t>& counts) {
    for (const std::size_t row : duplicates.rows) {
      for (const Group& group : set.scheme.groups) {
        Pattern pattern{&group, {}};
        for (const std::size_t task : group.tasks)
          pattern.second.push_back(set.label_ids[row][task]);
        ++counts[pattern];
      }
    }
  };
  const std::vector<DuplicateGroup> duplicate_groups = shuffle_duplicate_groups(set, seed);
  std::map<Pattern, std::size_t> remaining_counts;
  for (const DuplicateGroup& duplicates : duplicate_groups)
    count_group_patterns(duplicates, remaining_counts);

  std::vector<bool> validation_mask(set.texts.size());
  double deficit = 0;  // Rounding error carries over to the next stratum.
  for (auto duplicates = duplicate_groups.begin(); duplicates != duplicate_groups.end();) {
    const auto end = std::find_if(
        duplicates, duplicate_groups.end(),
        [&](const DuplicateGroup& other) { return *other.stratum != *duplicates->stratum; });
    for (auto current = duplicates; current != end; ++current)
      deficit += fraction * current->rows.size();
    for (; duplicates != end; ++duplicates) {
      if (2 * deficit < duplicates->rows.size()) continue;
      std::map<Pattern, std::size_t> extracted;
      count_group_patterns(*duplicates, extracted);
      const auto is_last = [&](const auto& entry) {
        return remaining_counts[entry.first] == entry.second;
      };
      if (std::ranges::any_of(extracted, is_last)) continue;
      for (const auto& [pattern, count] : extracted) remaining_counts[pattern] -= count;
      for (const std::size_t row : duplicates->rows) validation_mask[row] = true;
      deficit -= duplicates->rows.size();
    }
  }
  return validation_mask;
}

/// Assigns each group to the fold with the fewest rows of its stratum, breaking ties by total size.
std::vector<bool> select_fold_rows(const TrainingSet& set, int fold, int fold_count,
                                   std::uint64_t seed) {
  const std::vector<DuplicateGroup> duplicate_groups = shuffle_duplicate_groups(set, seed);
  if (std::ssize(duplicate_groups) < fold_count) {
    throw InputError(std::format("{} cannot fill {} folds. Use fewer folds, or add posts.",
                                 format_count(duplicate_groups.size(), "distinct post"),
                                 fold_count));
  }
  std::vector<std::pair<std::size_t, std::size_t>> fold_sizes(fold_count);
  std::vector<bool> validation_mask(set.texts.size());
  for (auto duplicates = duplicate_groups.begin(); duplicates != duplicate_groups.end();
       ++duplicates) {
    if (duplicates != duplicate_groups.begin() &&
        *duplicates->stratum != *std::prev(duplicates)->stratum) {
      for (auto& fold_size : fold_sizes) fold_size.first = 0;
    }
    const auto minimum = std::ranges::min_element(fold_sizes);
    minimum->first += duplicates->rows.size();
    minimum->second += duplicates->rows.size();
    for (const std::size_t row : duplicates->rows)
      validation_mask[row] = minimum - fold_sizes.begin() == fold;
  }
  return validation_mask;
}

/// Moves the `selected` rows of `set` into a new set.
TrainingSet extract_rows(TrainingSet& set, const std::vector<bool>& selected) {
  TrainingSet extracted{.scheme = set.scheme};
  TrainingSet remainder{.scheme = std::move(set.scheme), .soft_targets = set.soft_targets};
  for (std::size_t row = 0; row < selected.size(); ++row) {
    TrainingSet& destination = selected[row] ? extracted : remainder;
    destination.texts.push_back(std::move(set.texts[row]));
    destination.label_ids.push_back(std::move(set.label_ids[row]));
    if (!set.ids.empty()) destination.ids.push_back(std::move(set.ids[row]));
    if (!set.file_indices.empty()) destination.file_indices.push_back(set.file_indices[row]);
  }
  set = std::move(remainder);
  return extracted;
}

/// A mixture's `weight` adds consecutive copies of a row, which share its id.
bool is_copy_of_previous_row(const TrainingSet& set, std::size_t row) {
  return row > 0 && !set.ids.empty() && set.ids[row] == set.ids[row - 1] &&
         set.texts[row] == set.texts[row - 1] && set.label_ids[row] == set.label_ids[row - 1];
}

/// Removes the selected copies from `set` and from `selected`, so that each post validates once.
/// Returns the original indices of the rows that remain selected.
std::vector<std::size_t> remove_selected_copies(TrainingSet& set, std::vector<bool>& selected) {
  std::vector<bool> copy_mask(selected.size());
  std::vector<bool> remaining_mask;
  std::vector<std::size_t> selected_rows;
  for (std::size_t row = 0; row < selected.size(); ++row) {
    copy_mask[row] = selected[row] && is_copy_of_previous_row(set, row);
    if (copy_mask[row]) continue;
    remaining_mask.push_back(selected[row]);
    if (selected[row]) selected_rows.push_back(row);
  }
  extract_rows(set, copy_mask);
  selected = std::move(remaining_mask);
  return selected_rows;
}

}  // namespace

EvaluationSet extract_validation_set(TrainingSet& set, const std::vector<bool>& selected) {
  TrainingSet extracted = extract_rows(set, selected);
  EvaluationSet gold{.texts = std::move(extracted.texts), .ids = std::move(extracted.ids)};
  for (std::size_t task = 0; task < set.scheme.tasks.size(); ++task) {
    GoldColumn& column = gold.columns.emplace_back(make_gold_column(set.scheme, task));
    for (const labels::LabelIds& label_ids : extracted.label_ids)
      column.values.push_back(label_ids[task]);
  }
  remove_leaks(set, gold);
  return gold;
}

std::size_t remove_leaks(TrainingSet& set, const EvaluationSet& validation) {
  if (std::ranges::none_of(set.ids,
                           [](auto& id) { return parse_back_translation_id(id).has_value(); }))
    return 0;
  std::unordered_set<std::uint32_t> validation_digests;
  for (const Fingerprint& fingerprint : compute_fingerprints(validation.texts)) {
    validation_digests.insert(get_digest(fingerprint));
  }
  const std::unordered_set<std::string_view> ids(validation.ids.begin(), validation.ids.end());
  const std::vector<Fingerprint> fingerprints = compute_fingerprints(set.texts);
  std::unordered_set<std::uint32_t> training_digests;
  for (std::size_t row = 0; row < fingerprints.size(); ++row) {
    if (!find_original(set, row)) training_digests.insert(get_digest(fingerprints[row]));
  }

  std::vector<bool> leak_mask(fingerprints.size());
  for (std::size_t row = 0; row < fingerprints.size(); ++row) {
    const std::optional<OriginalPost> original = find_original(set, row);
    if (!original) continue;
    // If the texts were edited after augmentation, no digest matches and the id decides.
    const bool matches_by_id =
        !training_digests.contains(original->digest) && ids.contains(original->id);
    leak_mask[row] = matches_by_id || validation_digests.contains(original->digest) ||
                     validation_digests.contains(get_digest(fingerprints[row]));
  }
  return extract_rows(set, leak_mask).texts.size();
}

EvaluationSet split_validation_set(TrainingSet& set, double fraction, std::uint64_t seed) {
  std::vector<bool> validation_mask = select_validation_rows(set, fraction, seed);
  remove_selected_copies(set, validation_mask);
  return extract_validation_set(set, validation_mask);
}

Fold make_fold(const TrainingSet& set, int fold, int fold_count, std::uint64_t seed) {
  std::vector<bool> validation_mask = select_fold_rows(set, fold, fold_count, seed);
  Fold result{.training = set};
  result.validation_rows = remove_selected_copies(result.training, validation_mask);
  result.validation = extract_validation_set(result.training, validation_mask);
  return result;
}

}  // namespace comity::data
