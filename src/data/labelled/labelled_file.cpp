#include "data/labelled/labelled_file.h"

#include <algorithm>
#include <format>
#include <utility>

#include "base/parallel.h"
#include "comity/error.h"
#include "data/columns/name_mapping.h"
#include "data/columns/post_columns.h"
#include "data/labelled/fractions.h"
#include "data/labelled/label_counter.h"
#include "data/labelled/label_selection.h"
#include "data/labelled/splits.h"
#include "data/table/cells.h"
#include "data/table/fasttext.h"
#include "data/table/table_reader.h"

namespace comity::data {
namespace {

void add_rows(const RowBatch& rows, const PostColumns& post_columns, CellRetention retention,
              LabelledFile& file, std::vector<LabelCounter>& counters) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (post_columns.text) file.texts.emplace_back(rows.get_cell(row, *post_columns.text));
    if (post_columns.id) file.ids.emplace_back(rows.get_cell(row, *post_columns.id));
    for (std::size_t index = 0; index < std::min(counters.size(), rows.get_width(row)); ++index) {
      if (index == post_columns.text || index == post_columns.id) continue;
      counters[index].add_cell(file.get_row_count(), rows.get_cell(row, index), file.source,
                               rows.get_line(row));
    }
    file.lines.push_back(rows.get_line(row));
    file.row_numbers.push_back(file.get_row_count());
    if (!post_columns.context.is_empty())
      file.contexts.push_back(post_columns.context.read_context(rows, row));
    if (retention != CellRetention::kKept) continue;
    std::vector<std::string>& row_cells = file.cells.emplace_back();
    for (std::size_t index = 0; index < rows.get_width(row); ++index)
      row_cells.emplace_back(rows.get_cell(row, index));
  }
}

std::vector<LabelCounter> read_rows(TableReader& table, const PostColumns& post_columns,
                                    CellRetention retention, LabelledFile& file) {
  std::vector<LabelCounter> counters(table.get_columns().size());
  for (RowBatch rows = table.read_batch(); !rows.empty();) {
    counters.resize(table.get_columns().size());
    RowBatch next_rows;
    parallel_for(2, [&](std::size_t job) {
      if (job == 0) next_rows = table.read_batch();
      if (job == 1) add_rows(rows, post_columns, retention, file, counters);
    });
    rows = std::move(next_rows);
  }
  return counters;
}

/// The normalized column of `counter`, or `nullopt` if its cells are not labels.
std::optional<LabelColumn> extract_column(LabelCounter& counter, const TableReader& table,
                                          std::size_t index, const LabelledFile& file) {
  auto column = std::exchange(counter, {}).extract_column(file.get_row_count());
  if (!column) return std::nullopt;
  column->name = file.columns[index];
  column->is_named =
      table.get_columns()[index].is_named || column->name != table.get_columns()[index].name;
  for (ColumnLabel& label : column->labels) label.name = strip_label_prefixes(label.name);
  normalize_binary_labels(*column);
  return column;
}

/// An unspecified column named `split` is used only if it holds split names, not fold numbers.
void extract_split_column(std::vector<LabelCounter>& counters, const TableReader& table,
                          const DataOptions& options, LabelledFile& file) {
  if (options.split_column == "none") return;
  const NameMapping mapping(options.map);
  std::optional<std::size_t> index = mapping.find_column(table, options.split_column);
  const bool is_specified = index && !options.split_column.empty();
  if (!is_specified) index = mapping.find_column(table, "split");
  if (!index) return;
  LabelCounter counter = counters[*index];
  std::optional<LabelColumn> column = extract_column(counter, table, *index, file);
  if (!column) return;
  remap_splits(*column, mapping, file.used_pairs);
  const auto is_split_name = [](const ColumnLabel& label) { return !!parse_split(label.name); };
  if (!is_specified && std::ranges::none_of(column->labels, is_split_name)) return;
  if (is_specified) file.specified_columns.push_back(options.split_column);
  normalize_labels(*column);
  file.split = std::move(column);
  counters[*index] = {};
}

/// The specified label columns in order, then all other candidates.
std::vector<LabelColumn> extract_label_candidates(std::vector<LabelCounter>& counters,
                                                  const TableReader& table,
                                                  const PostColumns& post_columns,
                                                  const DataOptions& options, LabelledFile& file) {
  std::vector<LabelColumn> columns;
  for (const std::string& name : options.label_columns) {
    const auto index = NameMapping(options.map).find_column(table, name);
    if (!index) continue;
    file.specified_columns.push_back(name);
    if (std::ranges::contains(columns, file.columns[*index], &LabelColumn::name)) continue;
    auto column = index == post_columns.text || index == post_columns.id
                      ? std::nullopt
                      : extract_column(counters[*index], table, *index, file);
    if (!column ||
        (column->labels.size() > LabelCounter::kMaxSpellings && !contains_fractions(*column))) {
      throw InputError(
          std::format("{}: column '{}' holds posts, ids or over {} different values, not labels. "
                      "Give --label-columns another.",
                      file.source.file, file.columns[*index], LabelCounter::kMaxSpellings));
    }
    columns.emplace_back(std::move(*column)).is_specified = true;
  }
  for (std::size_t index = 0; index < counters.size(); ++index) {
    if (counters[index].empty()) continue;
    if (auto column = extract_column(counters[index], table, index, file))
      columns.push_back(std::move(*column));
  }
  for (LabelColumn& column : columns) mark_benign_labels(column, options.benign);
  return columns;
}

/// Takes `counter` by value, since the column may be a label column too.
LabelColumn extract_slice_column(LabelCounter counter, std::size_t index,
                                 const PostColumns& post_columns, const LabelledFile& file) {
  auto column = index == post_columns.text || index == post_columns.id
                    ? std::nullopt
                    : counter.extract_column(file.get_row_count());
  if (!column || column->labels.size() > LabelCounter::kMaxSpellings) {
    throw InputError(std::format(
        "{}: column '{}' holds posts, ids or over {} different values. Give --by another.",
        file.source.file, file.columns[index], LabelCounter::kMaxSpellings));
  }
  column->name = file.columns[index];
  return std::move(*column);
}

LabelledFile read_table(TableReader& table, const PostColumns& post_columns,
                        const DataOptions& options, CellRetention retention,
                        std::span<const std::string> slice_columns = {}) {
  const NameMapping mapping(options.map);
  if (post_columns.text) table.set_text_column(*post_columns.text);
  LabelledFile file{.source = table.get_source(), .text_ambiguity = post_columns.ambiguity};
  const auto append_new_column_names = [&] {
    for (std::size_t index = file.columns.size(); index < table.get_columns().size(); ++index) {
      file.columns.push_back(mapping.get_column_name(table, index));
      if (const auto* pair = mapping.find_column_pair(table, index))
        file.used_pairs.push_back(pair->text);
    }
  };
  append_new_column_names();  // `mapping` needs the sample, which reading consumes.
  std::vector<LabelCounter> counters = read_rows(table, post_columns, retention, file);
  append_new_column_names();
  file.layout = table.describe();
  file.has_column_names = std::ranges::any_of(table.get_columns(), &Column::is_named);
  if (post_columns.text) file.text_column = file.columns[*post_columns.text];
  if (post_columns.id) file.id_column = file.columns[*post_columns.id];
  for (const std::string& requested : slice_columns) {
    const auto index = mapping.find_column(table, requested);
    file.slices.push_back(index ? extract_slice_column(counters[*index], *index, post_columns, file)
                                : LabelColumn());
  }
  extract_split_column(counters, table, options, file);
  select_labels(extract_label_candidates(counters, table, post_columns, options, file), options,
                file);
  if (!file.label_ambiguity.empty()) file.labels.clear();
  return file;
}

template <class Item>
void filter_items(std::vector<Item>& items, const std::vector<bool>& keep_mask) {
  std::vector<Item> remainder;
  for (std::size_t row = 0; row < items.size(); ++row) {
    if (keep_mask[row]) remainder.push_back(std::move(items[row]));
  }
  items = std::move(remainder);
}

}  // namespace

LabelledFile read_labelled_file(const DataSource& file, const DataOptions& options,
                                CellRetention retention,
                                std::span<const std::string> slice_columns) {
  TableReader table(file, options);
  DataOptions file_options = options;
  for (std::string* requested : {&file_options.text_column, &file_options.id_column}) {
    if (!NameMapping(options.map).find_column(table, *requested)) requested->clear();
  }
  PostColumns post_columns = find_post_columns(table, file_options);
  if (retention == CellRetention::kContexts)
    post_columns.context = find_context_columns(table, options);
  LabelledFile labelled = read_table(table, post_columns, file_options, retention, slice_columns);
  labelled.specified_columns.insert(labelled.specified_columns.end(),
                                    {file_options.text_column, file_options.id_column});
  return labelled;
}

LabelledFile read_label_file(const std::string& file, const DataOptions& options) {
  // The options for columns and layout describe the posts' file, not this one.
  DataOptions file_options{
      .benign = options.benign, .map = options.map, .encoding = options.encoding};
  TableReader table(file, file_options);
  const auto specified_id = NameMapping(file_options.map).find_column(table, options.id_column);
  const bool is_id_named = specified_id && !parse_unsigned(options.id_column);
  const std::size_t id =
      is_id_named ? *specified_id : find_post_columns(table, file_options).id.value_or(0);
  if (table.get_columns().size() < 2) {
    throw InputError(
        std::format("--gold file {} requires a column of ids and one of labels.", file));
  }
  if (table.get_columns().size() == 2) file_options.label_columns = {id == 0 ? "2" : "1"};
  return read_table(table, {.id = id}, file_options, CellRetention::kDropped);
}

void filter_rows(LabelledFile& file, const std::vector<bool>& keep_mask) {
  if (std::ranges::all_of(keep_mask, std::identity())) return;
  filter_items(file.lines, keep_mask);
  filter_items(file.row_numbers, keep_mask);
  filter_items(file.cells, keep_mask);
  filter_items(file.ids, keep_mask);
  filter_items(file.texts, keep_mask);
  filter_items(file.contexts, keep_mask);
  for (LabelColumn& column : file.slices) filter_items(column.values, keep_mask);
  if (file.split) {
    filter_items(file.split->values, keep_mask);
    normalize_labels(*file.split);
  }
  for (auto* columns : {&file.labels, &file.skipped_columns}) {
    for (LabelColumn& column : *columns) {
      filter_items(column.values, keep_mask);
      filter_items(column.confidences, keep_mask);
      normalize_labels(column);
    }
  }
}

}  // namespace comity::data
