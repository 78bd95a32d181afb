#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "comity/data.h"
#include "data/table/rows.h"
#include "data/table/text_input.h"

namespace comity::data {

struct Column {
  std::string name;       ///< From the header, or such as "col2"; unique within the table.
  bool is_named = false;  ///< Whether the file gives the name.
};

/// Streams the data rows of an in-memory table or a file in any format, without titles, headers and
/// blank rows. In a single-column table, a blank row is a blank post. All members may throw
/// `InputError`.
class TableReader {
 public:
  /// If `bad_rows` is not null, a row that cannot be read is recorded there and dropped.
  TableReader(const DataSource& file, const DataOptions& options,
              ReadMode read_mode = ReadMode::kFullBlocks, BadRows* bad_rows = nullptr);

  [[nodiscard]] const SourceLocation& get_source() const { return source_location_; }

  /// JSON can gain columns with each batch.
  [[nodiscard]] const std::vector<Column>& get_columns() const { return columns_; }

  /// The rows that the first call of `read_batch` will return.
  [[nodiscard]] const RowBatch& get_sample() const { return sample_; }

  /// Makes it an error, in past and future rows, for a cell of `column` to join several nested
  /// values: one score would cover several posts. A list of tokens is one post.
  void set_text_column(std::size_t column);

  /// The next batch; empty only at the end.
  RowBatch read_batch();

  /// The format, the header, and what has been skipped so far.
  [[nodiscard]] std::string describe() const;

 private:
  void detect_columns(const DataOptions& options);
  void check_titles(std::size_t header) const;
  [[nodiscard]] bool may_be_plain_text() const;
  void add_column(std::string_view name);
  void filter_data_rows(RowBatch& rows);
  void unescape_formula_cells(RowBatch& rows);
  void check_posts_are_not_joined() const;
  [[nodiscard]] bool is_repeated_header(const RowBatch& rows, std::size_t row) const;
  [[nodiscard]] bool ends_in_label(const RowBatch& rows, std::size_t row) const;
  void check_row_size(const RowBatch& rows, std::size_t row) const;
  void check_width(const RowBatch& rows, std::size_t row) const;

  BadRows* bad_rows_;
  std::unique_ptr<RowSource> row_source_;
  SourceLocation source_location_;
  RowBatch sample_;
  std::vector<Column> columns_;
  std::vector<std::string> header_;
  std::int64_t header_line_ = 0;
  std::size_t title_count_ = 0;
  std::size_t blank_row_count_ = 0;
  std::size_t repeated_header_count_ = 0;
  bool is_single_column_ = false;
  bool has_escaped_formulas_ = false;
  std::optional<std::size_t> text_column_;
};

}  // namespace comity::data
