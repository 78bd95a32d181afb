#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "comity/data.h"
#include "comity/labels.h"
#include "data/labelled/label_column.h"
#include "data/table/rows.h"

namespace comity::data {

/// Whether a `LabelledFile` keeps every cell too, so that it can be written out again, or only
/// the cells of its `ContextColumns`.
enum class CellRetention { kDropped, kKept, kContexts };

/// A whole table in memory, with normalized but unrepaired labels.
struct LabelledFile {
  SourceLocation source;
  std::string layout;  ///< From `TableReader::describe`.
  std::vector<std::string> columns;
  bool has_column_names = false;
  std::optional<std::string> text_column;
  std::optional<std::string> id_column;
  std::string text_ambiguity;   ///< The error message if there is no text column.
  std::string label_ambiguity;  ///< The error message if the labels are ambiguous.

  std::vector<std::int64_t> lines;       ///< For each row, its first line.
  std::vector<std::size_t> row_numbers;  ///< For each row, its number in the file, from 1.
  std::vector<std::string> ids;          ///< Empty without an id column.
  std::vector<std::string> texts;        ///< Empty without a text column.
  std::vector<LabelColumn> labels;       ///< Normalized, with benign labels marked.
  /// With `CellRetention::kKept`, each row's raw cells. Rows may differ in width.
  std::vector<std::vector<std::string>> cells;
  /// With `CellRetention::kContexts`, one per row if the file has such a column.
  std::vector<PostContext> contexts;
  /// For each requested slice column, its raw cells; no rows if the file lacks it.
  std::vector<LabelColumn> slices;
  std::optional<LabelColumn> split;  ///< The column of train, dev and test, after `map`.

  std::vector<LabelColumn> skipped_columns;    ///< Label candidates that were not selected.
  std::vector<std::string> specified_columns;  ///< The column options that matched.
  std::vector<std::string> used_pairs;         ///< The `map` values applied, gold included.
  std::vector<std::string> used_benign;        ///< The `benign` values that matched.
  std::vector<std::string> varied_columns;     ///< Low-cardinality, non-constant columns.
  std::size_t dropped_count = 0;               ///< Rows removed by `drop_labels`.

  [[nodiscard]] std::size_t get_row_count() const { return lines.size(); }
  [[nodiscard]] std::string get_location(std::size_t row) const {
    return source.format(lines[row]);
  }
  /// The id column's text, or else the row's number.
  [[nodiscard]] std::string get_id(std::size_t row) const {
    return ids.empty() ? std::to_string(row_numbers[row]) : ids[row];
  }
};

/// Throws `InputError` if `file` cannot be read, but not if column detection fails. A specified
/// column that the file lacks is detected as if unspecified.
LabelledFile read_labelled_file(const DataSource& file, const DataOptions& options,
                                CellRetention retention,
                                std::span<const std::string> slice_columns = {});

/// Reads a file of ids and labels. Its first column holds the ids unless a header says otherwise.
LabelledFile read_label_file(const std::string& file, const DataOptions& options);

/// Keeps the rows for which `keep_mask` is true.
void filter_rows(LabelledFile& file, const std::vector<bool>& keep_mask);

}  // namespace comity::data
