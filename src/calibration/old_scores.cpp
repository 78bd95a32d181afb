#include "calibration/old_scores.h"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <format>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "calibration/calibration_set.h"
#include "comity/error.h"
#include "data/posts.h"
#include "labels/attributes.h"
#include "labels/spelling.h"
#include "model/document_scoring.h"

namespace comity::calibration {
namespace {

struct OldScoreColumn {
  std::string name;
  std::string attribute;
  labels::AttributeSource source;
  std::vector<std::size_t> post_indices;  ///< Of the posts that have an old score.
  std::vector<float> scores;
};

/// Parses `COLUMN` or `ATTRIBUTE=COLUMN`.
OldScoreColumn resolve_old_score_column(const std::string& argument, bool is_only_column,
                                        const labels::AttributeMap& attributes) {
  std::string_view column = argument;
  const std::string_view name = take_until(column, '=');
  const auto known_names = labels::get_attribute_names(labels::ApiKind::kPerspective);
  const auto known = std::ranges::find_if(
      known_names, [&](std::string_view other) { return labels::is_same_label(name, other); });
  if (known == known_names.end() && !is_only_column) {
    throw InputError(
        std::format("--old-scores {}: write ATTRIBUTE=COLUMN, where ATTRIBUTE is one of {}.",
                    argument, join(known_names)));
  }
  const std::string attribute(known == known_names.end() ? "TOXICITY" : *known);
  const auto entry = attributes.find(attribute);
  if (entry == attributes.end()) {
    throw InputError(std::format(
        "--old-scores {}: the model does not support {}. Map it with --attribute, or use: {}.",
        argument, attribute,
        labels::describe_attributes(attributes, labels::ApiKind::kPerspective)));
  }
  return {.name = known == known_names.end() || column.empty() ? argument : std::string(column),
          .attribute = attribute,
          .source = entry->second};
}

std::vector<OldScoreColumn> resolve_old_score_columns(const LabelScheme& scheme,
                                                      const CalibrateOptions& options) {
  if (options.old_score_columns.empty()) throw InputError("--old-scores requires a column.");
  const labels::AttributeMap attributes = labels::map_attributes(scheme, options.attributes);
  std::vector<OldScoreColumn> columns;
  for (const std::string& argument : options.old_score_columns) {
    OldScoreColumn column =
        resolve_old_score_column(argument, options.old_score_columns.size() == 1, attributes);
    if (const auto other = std::ranges::find(columns, column.source, &OldScoreColumn::source);
        other != columns.end()) {
      throw InputError(
          std::format("--old-scores: {} and {} both map from {}, which has one scale. Omit one.",
                      other->name, column.name, column.source.to_string()));
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

/// Parses "0.83", "0,83" or "83%". `nullopt` for an empty cell or "NA".
std::optional<float> parse_old_score(std::string cell, const DataSource& file,
                                     const std::string& id, const std::string& column) {
  if (labels::is_none(cell)) return std::nullopt;
  std::erase(cell, ' ');
  std::ranges::replace(cell, ',', '.');
  float score = -1;
  const char* number_end = std::from_chars(cell.data(), cell.data() + cell.size(), score).ptr;
  const std::string_view unit(number_end, cell.data() + cell.size());
  if (unit == "%") score /= 100;
  if ((unit.empty() || unit == "%") && score >= 0 && score <= 1) return score;
  throw InputError(
      std::format("{}, post {}: {} must be a score from 0 to 1, or empty.", file, id, column));
}

/// Fills `columns`, and returns the posts that have any old score.
std::vector<std::string> read_old_scores(std::vector<OldScoreColumn>& columns,
                                         const CalibrateOptions& options,
                                         const Reporter& reporter) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &OldScoreColumn::name);
  data::PostReader reader(options.file, options.data, reporter, names);
  std::vector<std::string> texts;
  for (auto posts = reader.read_batch(); !posts.texts.empty(); posts = reader.read_batch()) {
    for (std::size_t row = 0; row < posts.texts.size(); ++row) {
      bool has_score = false;
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const std::optional<float> score =
            parse_old_score(posts.passthrough[i][row], options.file, posts.ids[row], names[i]);
        if (!score || model::is_blank(posts.texts[row])) continue;
        columns[i].post_indices.push_back(texts.size());
        columns[i].scores.push_back(*score);
        has_score = true;
      }
      if (has_score) texts.push_back(std::move(posts.texts[row]));
    }
  }
  return texts;
}

}  // namespace

CalibrateResult fit_old_score_mappings(model::Model& model, const CalibrateOptions& options,
                                       const Reporter& reporter) {
  constexpr std::size_t kMinConfidentPostCount = 1000;
  std::vector<OldScoreColumn> columns = resolve_old_score_columns(model.scheme, options);
  const std::vector<std::string> texts = read_old_scores(columns, options, reporter);
  bool is_confident = true;
  for (const OldScoreColumn& column : columns) {
    check_post_count(std::format("Column '{}' of {}", column.name, options.file),
                     column.scores.size());
    is_confident &= column.scores.size() >= kMinConfidentPostCount;
  }
  const std::vector<labels::Scores> scores = score_posts(model, texts, reporter);
  const std::vector<Prediction> predictions = make_predictions(model, scores);
  for (const OldScoreColumn& column : columns) {
    std::vector<float> probabilities;
    probabilities.reserve(column.post_indices.size());
    for (const std::size_t index : column.post_indices)
      probabilities.push_back(column.source.compute_probability(predictions[index]));
    (column.source.labels.empty() ? model.old_score_mapping
                                  : model.old_label_score_mappings[column.source.to_string()]) =
        labels::QuantileMapping::fit(std::move(probabilities), column.scores);
    reporter.note(std::format("{}: mapped {} to column '{}' on {}.", column.attribute,
                              column.source.to_string(), column.name,
                              format_count(column.scores.size(), "post")));
  }
  return {.row_count = std::ssize(texts),
          .threshold = model.rule.threshold,
          .flagged_fraction =
              compute_flagged_fraction(compute_harm_scores(model, scores), model.rule.threshold),
          .is_target_guaranteed = is_confident};
}

}  // namespace comity::calibration
