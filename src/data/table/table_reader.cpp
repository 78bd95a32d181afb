#include "data/table/table_reader.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include "base/strings.h"
#include "comity/error.h"
#include "data/columns/names.h"
#include "data/table/cells.h"
#include "data/table/formulas.h"
#include "data/table/header.h"
#include "data/table/limits.h"
#include "data/table/sources.h"
#include "labels/spelling.h"

namespace comity::data {
namespace {

using Layout = RowSource::Layout;

std::size_t count_nonblank_rows(const RowBatch& rows, std::size_t first, std::size_t last) {
  return std::ranges::count_if(std::views::iota(first, last),
                               [&](std::size_t row) { return !is_blank(rows.get_content(row)); });
}

}  // namespace

TableReader::TableReader(const DataSource& file, const DataOptions& options, ReadMode read_mode,
                         BadRows* bad_rows)
    : bad_rows_(bad_rows),
      row_source_(open_source(file, options, read_mode, bad_rows)),
      source_location_(row_source_->get_source()),
      sample_(row_source_->read_batch()) {
  if (row_source_->get_layout() != Layout::kNamed) detect_columns(options);
  filter_data_rows(sample_);
}

void TableReader::detect_columns(const DataOptions& options) {
  std::optional<std::size_t> header;
  std::size_t first_data_row = 0;
  if (!options.header_line) {
    header = find_header(sample_, options);
    if (header) check_titles(*header);
    if (!header && !may_be_plain_text()) first_data_row = find_title_end(sample_);
  } else if (*options.header_line > 0) {
    for (std::size_t row = 0; row < sample_.size(); ++row) {
      if (sample_.get_line(row) == *options.header_line) header = row;
    }
    if (!header) {
      throw InputError(std::format("{}: no row starts here. Give --header another number.",
                                   source_location_.format(*options.header_line)));
    }
  }

  std::size_t width = header ? sample_.get_width(*header) : get_modal_width(sample_);
  if (row_source_->get_layout() == Layout::kSheet) {
    for (std::size_t row = header.value_or(0); row < sample_.size(); ++row) {
      width = std::max(width, sample_.get_width(row));
    }
  }
  for (std::size_t column = 0; column < width; ++column) {
    add_column(header ? sample_.get_cell(*header, column) : "");
  }
  is_single_column_ = width == 1;
  title_count_ = count_nonblank_rows(sample_, 0, header.value_or(first_data_row));
  if (header) {
    for (std::size_t column = 0; column < width; ++column) {
      header_.emplace_back(sample_.get_cell(*header, column));
    }
    header_line_ = sample_.get_line(*header);
    first_data_row = *header + 1;
  }
  sample_.remove_if([&](std::size_t row) { return row < first_data_row; });
}

/// Whether the extension suggests one post per line.
bool TableReader::may_be_plain_text() const {
  return row_source_->get_layout() == Layout::kDelimited &&
         get_extension(source_location_.file) == ".txt";
}

void TableReader::check_titles(std::size_t header) const {
  const std::size_t title_count = count_nonblank_rows(sample_, 0, header);
  if (title_count == 0) return;
  const bool is_delimited = row_source_->get_layout() == Layout::kDelimited;
  const bool titles_outnumber_rows =
      is_delimited && title_count > count_nonblank_rows(sample_, header + 1, sample_.size());
  if (!may_be_plain_text() && !titles_outnumber_rows && !has_data_above(sample_, header)) return;
  throw InputError(
      std::format("{0} looks like a header, but the rows above it may be posts. Pass --header {1} "
                  "to skip them, or --header none to read every row{2}.",
                  source_location_.format(sample_.get_line(header)), sample_.get_line(header),
                  is_delimited ? "; or --format text for one post per line" : ""));
}

void TableReader::add_column(std::string_view name) {
  const std::size_t number = columns_.size() + 1;
  name = trim(name);
  // pandas writes "Unnamed: 0" for a column that it read without a name.
  const bool is_named = !name.empty() && !name.starts_with("Unnamed: ") && !parse_unsigned(name);
  Column column{.name = name.empty() ? std::format("col{}", number) : std::string(name),
                .is_named = is_named};
  if (std::ranges::contains(columns_, column.name, &Column::name)) {
    column.name += std::format(" ({})", number);
  }
  columns_.push_back(std::move(column));
}

/// Occurs in files concatenated with `cat`, possibly after a byte-order mark.
bool TableReader::is_repeated_header(const RowBatch& rows, std::size_t row) const {
  const auto cells =
      std::views::iota(std::size_t{0}, header_.size()) |
      std::views::transform([&](std::size_t column) {
        const std::string_view cell = rows.get_cell(row, column);
        return cell.substr(cell.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
      });
  if (header_.empty()) return false;
  if (std::ranges::equal(cells, header_, is_same_ignoring_case)) return true;
  if (!columns_.back().is_named ||
      !std::ranges::is_permutation(cells, header_, is_same_ignoring_case)) {
    return false;
  }
  throw InputError(
      std::format("{} repeats the header in another order. Save the two tables as separate files.",
                  source_location_.format(rows.get_line(row))));
}

bool TableReader::ends_in_label(const RowBatch& rows, std::size_t row) const {
  const std::size_t last = rows.get_width(row) - 1;
  const std::string_view cell = trim(rows.get_cell(row, last));
  if (last == 0 || !is_word(cell)) return false;
  if (labels::is_known_label(cell)) return true;
  const NameKind kind = classify_name(columns_[last].name);
  return (kind == NameKind::kLabel || kind == NameKind::kHarm) &&
         labels::parse_boolean(cell).has_value();
}

void TableReader::check_row_size(const RowBatch& rows, std::size_t row) const {
  if (rows.get_content(row).size() > kMaxRowBytes)
    throw_row_too_long(source_location_.format(rows.get_line(row)));
}

void TableReader::check_width(const RowBatch& rows, std::size_t row) const {
  const std::size_t width = rows.get_width(row);
  bool is_valid = true;
  for (std::size_t extra = columns_.size(); extra < width; ++extra) {
    is_valid = is_valid && is_blank(rows.get_cell(row, extra));
  }
  // An editor may have stripped the empty fields after a label. Any other short row may be a
  // fragment of a post with a line break.
  if (width < columns_.size()) {
    const auto are_rest_unnamed =
        std::ranges::none_of(columns_.begin() + width, columns_.end(), &Column::is_named);
    is_valid = (header_line_ > 0 && are_rest_unnamed) || ends_in_label(rows, row);
  }
  if (is_valid) return;
  throw InputError(
      std::format("{} has {}, but the table has {} ({}). Put quotes around any post that holds a "
                  "separator or a line break, or specify the format with --separator, --quoting or "
                  "--header. For one post per line, pass --format text.",
                  source_location_.format(rows.get_line(row)), format_count(width, "field"),
                  format_count(columns_.size(), "column"), row_source_->describe()));
}

void TableReader::filter_data_rows(RowBatch& rows) {
  const Layout layout = row_source_->get_layout();
  const std::vector<std::string> names = row_source_->get_column_names();
  while (columns_.size() < names.size()) add_column(names[columns_.size()]);

  rows.remove_if([&](std::size_t row) {
    if (!validate_row(bad_rows_, rows.get_line(row), [&] { check_row_size(rows, row); }))
      return true;
    if (layout == Layout::kNamed) return false;
    if (is_blank(rows.get_content(row))) {
      if (is_single_column_) return false;
      ++blank_row_count_;
      return true;
    }
    if (!is_single_column_ && is_repeated_header(rows, row)) {
      ++repeated_header_count_;
      return true;
    }
    return layout == Layout::kDelimited &&
           !validate_row(bad_rows_, rows.get_line(row), [&] { check_width(rows, row); });
  });
  if (layout != Layout::kNamed) unescape_formula_cells(rows);
}

void TableReader::unescape_formula_cells(RowBatch& rows) {
  if (!has_escaped_formulas_ &&
      (std::ranges::contains(columns_, kSampleIndexColumn, &Column::name) ||
       has_back_translation_id(rows))) {
    has_escaped_formulas_ = true;
    for (Column& column : columns_) column.name = std::string(unescape_formula(column.name));
  }
  if (has_escaped_formulas_) rows = unescape_formulas(rows);
}

void TableReader::set_text_column(std::size_t column) {
  if (!is_token_list_name(columns_[column].name)) text_column_ = column;
  check_posts_are_not_joined();
}

void TableReader::check_posts_are_not_joined() const {
  if (!text_column_) return;
  const JoinedCells cells = row_source_->get_joined_cells();
  const auto entry = cells.find(*text_column_);
  if (entry == cells.end()) return;
  const auto& [line, array_path] = entry->second;
  throw InputError(
      std::format("{}: '{}' has several values, which are not joined into one post. If each is a "
                  "post, {}. If they are parts of one, store them as one string.",
                  source_location_.format(line), columns_[*text_column_].name,
                  array_path.empty() ? "give each its own row" : "pass --records " + array_path));
}

RowBatch TableReader::read_batch() {
  RowBatch rows = std::exchange(sample_, {});
  while (rows.empty()) {
    rows = row_source_->read_batch();
    if (rows.empty()) break;
    filter_data_rows(rows);
    check_posts_are_not_joined();
  }
  return rows;
}

std::string TableReader::describe() const {
  std::vector<std::string> parts{row_source_->describe()};
  if (row_source_->get_layout() != Layout::kNamed) {
    parts.push_back(header_line_ == 0
                        ? "no header"
                        : std::format("header in {} {}", source_location_.unit, header_line_));
  }
  if (title_count_ > 0) {
    parts.push_back(format_count(title_count_, std::format("title {}", source_location_.unit)) +
                    " skipped");
  }
  if (blank_row_count_ > 0)
    parts.push_back(format_count(blank_row_count_, "blank row") + " skipped");
  if (repeated_header_count_ > 0) {
    parts.push_back(format_count(repeated_header_count_, "repeated header") + " skipped");
  }
  return join(parts);
}

}  // namespace comity::data
