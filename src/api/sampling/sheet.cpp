#include "api/sampling/sheet.h"

#include <algorithm>
#include <cstddef>
#include <format>
#include <string_view>
#include <utility>
#include <vector>

#include "comity/error.h"
#include "data/columns/names.h"
#include "data/table/formulas.h"

namespace comity::api {

SheetWriter::SheetWriter(const std::string& file, const LabelScheme& scheme,
                         std::span<const std::string> passthrough_columns)
    : scheme_(scheme),
      passthrough_columns_(passthrough_columns),
      format_(data::detect_output_format(file, data::OutputFormat::kCsv)),
      is_standard_output_(file.empty() || file == "-"),
      sink_(file) {
  std::vector<std::string_view> names{data::kSampleIndexColumn, "id", "text"};
  for (const Task& task : scheme.tasks) names.emplace_back(task.name);
  for (const std::string& column : passthrough_columns) {
    if (std::ranges::any_of(names, [&](auto name) { return data::is_same_name(name, column); }))
      throw InputError(
          std::format("--keep {}: the sheet already has a column of that name.", column));
    names.emplace_back(column);
  }
}

void SheetWriter::write_posts(std::span<const SampledPost> posts) {
  data::OutputTable table;
  const auto add_column = [&](std::string_view name, const auto& get_cell) {
    data::TextCells cells;
    cells.reserve(posts.size());
    for (std::size_t row = 0; row < posts.size(); ++row) cells.push_back(get_cell(row));
    table.push_back(
        {.name = std::string(name), .cells = std::move(cells), .escapes_reversibly = true});
  };
  std::vector<std::string> numbers(posts.size());
  for (std::size_t row = 0; row < posts.size(); ++row) numbers[row] = std::to_string(row + 1);
  add_column(data::kSampleIndexColumn, [&](std::size_t row) -> auto& { return numbers[row]; });
  add_column("id", [&](std::size_t row) -> auto& { return posts[row].id; });
  for (std::size_t index = 0; index < passthrough_columns_.size(); ++index) {
    add_column(passthrough_columns_[index],
               [&](std::size_t row) -> auto& { return posts[row].passthrough[index]; });
  }
  add_column("text", [&](std::size_t row) -> auto& { return posts[row].text; });
  for (const Task& task : scheme_.tasks)
    add_column(task.name, [](std::size_t /*row*/) { return std::string_view(""); });

  // Without a byte-order mark, Excel decodes the file in a legacy encoding.
  const bool is_delimited =
      format_ == data::OutputFormat::kCsv || format_ == data::OutputFormat::kTsv;
  if (is_delimited && !is_standard_output_) sink_.write("\xEF\xBB\xBF");
  const auto writer = data::make_table_writer(sink_, format_, /*header=*/true);
  writer->write(table);
  writer->finish();
  sink_.commit();
}

}  // namespace comity::api
