#include "data/table/json/flattener.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <nlohmann/json.hpp>

#include "data/table/json/syntax.h"
#include "data/table/limits.h"
#include "data/table/surrogates.h"

namespace comity::data {

/// Reads events rather than a document, and not through Arrow, so that a number keeps its digits
/// and a key may hold a number in one record and a string in the next.
class JsonFlattener::Handler final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit Handler(JsonFlattener& flattener) : flattener_(flattener) {}

  bool key(std::string& name) override {
    flattener_.path_.resize(flattener_.containers_.back().path_length);
    append_path_key(flattener_.path_, name);
    return true;
  }

  bool null() override { return add_value(""); }
  bool boolean(bool truth) override { return add_value(truth ? "true" : "false"); }
  bool number_integer(std::int64_t number) override { return add_value(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) override { return add_value(std::to_string(number)); }
  bool number_float(double /*rounded*/, const std::string& text) override {
    return add_value(text);
  }
  bool string(std::string& text) override { return add_value(text); }
  bool binary(binary_t& /*never in text*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return push_container(/*is_array=*/false); }
  bool end_object() override { return pop_container(); }
  bool start_array(std::size_t /*size*/) override { return push_container(/*is_array=*/true); }
  bool end_array() override { return pop_container(); }
  bool parse_error(std::size_t byte_number, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    error_offset_ = std::max<std::size_t>(byte_number, 1) - 1;
    return false;
  }

  [[nodiscard]] std::size_t get_error_offset() const { return error_offset_; }

 private:
  bool add_value(std::string_view text) {
    flattener_.add_value(text);
    return true;
  }

  bool push_container(bool is_array) {
    if (flattener_.containers_.size() >= kMaxNesting) {
      throw_nesting_too_deep(flattener_.source_location_.format(flattener_.line_));
    }
    flattener_.containers_.push_back({flattener_.path_.size(), is_array});
    return true;
  }

  bool pop_container() {
    flattener_.path_.resize(flattener_.containers_.back().path_length);
    flattener_.containers_.pop_back();
    return true;
  }

  JsonFlattener& flattener_;
  std::size_t error_offset_ = 0;
};

JsonFlattener::JsonFlattener(SourceLocation origin, std::string record_path)
    : source_location_(std::move(origin)), record_path_(std::move(record_path)) {}

std::optional<std::size_t> JsonFlattener::add_row(std::string_view json, std::int64_t line,
                                                  RowBatch& rows) {
  line_ = line;
  cells_.clear();
  path_.clear();
  containers_.clear();
  Handler handler(*this);
  if (!nlohmann::json::sax_parse(replace_lone_surrogates(std::string(json)), &handler)) {
    return std::min(handler.get_error_offset(), json.size());
  }
  for (const std::string& cell : cells_) rows.add_cell(cell);
  rows.end_row(line);
  return std::nullopt;
}

void JsonFlattener::add_value(std::string_view text) {
  if (containers_.empty()) path_ = "text";
  if (names_.size() == kMaxColumns && !column_indices_.contains(path_))
    throw_too_many_columns(source_location_.format(line_));
  const auto [entry, is_new] = column_indices_.try_emplace(path_, names_.size());
  if (is_new) names_.push_back(path_);
  const std::size_t column = entry->second;
  if (column >= cells_.size()) cells_.resize(column + 1);
  std::string& cell = cells_[column];
  if (!cell.empty() && !text.empty() && !joined_cells_.contains(column)) {
    joined_cells_[column] = {.line = line_, .array_path = get_array_path()};
  }
  cell.append(cell.empty() ? "" : ", ").append(text);
}

/// The document path of the innermost open array; empty if there is none, as for a duplicate key.
std::string JsonFlattener::get_array_path() const {
  for (const Container& container : containers_ | std::views::reverse) {
    if (!container.is_array) continue;
    std::string array_path = record_path_;
    append_path_key(array_path, std::string_view(path_).substr(0, container.path_length));
    return array_path;
  }
  return {};
}

}  // namespace comity::data
