#include <format>
#include <ranges>
#include <utility>
#include <vector>

#include "data/table/cells.h"
#include "data/table/json/flattener.h"
#include "data/table/json/record_path.h"
#include "data/table/json/syntax.h"
#include "data/table/sources.h"

namespace comity::data {
namespace {

/// The base of the JSON Lines and JSON document sources.
class JsonSource : public RowSource {
 public:
  JsonSource(TextInput input, JsonLayout json_layout)
      : input_(std::move(input)),
        json_layout_(std::move(json_layout)),
        flattener_({.file = input_.get_source().file,
                    .unit = json_layout_.is_json_lines ? "line" : "record"},
                   json_layout_.record_path) {}

  [[nodiscard]] Layout get_layout() const override { return Layout::kNamed; }
  [[nodiscard]] SourceLocation get_source() const override { return flattener_.get_origin(); }
  [[nodiscard]] std::vector<std::string> get_column_names() const override {
    return flattener_.get_column_names();
  }
  [[nodiscard]] JoinedCells get_joined_cells() const override {
    return flattener_.get_joined_cells();
  }

  [[nodiscard]] std::string describe() const override {
    std::string text = json_layout_.is_json_lines ? "JSON Lines" : "JSON";
    if (!json_layout_.record_path.empty()) text += ", records in " + json_layout_.record_path;
    if (!json_layout_.nested_paths.empty()) {
      text += std::format(", no rows for the texts nested in {} (see --records)",
                          list_json_paths(json_layout_.nested_paths));
    }
    return text;
  }

 protected:
  TextInput input_;
  JsonLayout json_layout_;
  JsonFlattener flattener_;
};

/// A syntax error stays within its line, so it is reported there and stalls no pipe.
class JsonLinesSource : public JsonSource {
 public:
  using JsonSource::JsonSource;

  RowBatch read_batch() override {
    return input_.read_lines([&](std::string_view json, RowBatch& rows) {
      if (is_blank(json)) return;
      const std::int64_t line = input_.get_line() - 1;
      const std::optional<std::size_t> error_offset =
          trim(json).starts_with('{') ? flattener_.add_row(json, line, rows) : std::optional(0UZ);
      if (!error_offset) return;
      throw JsonSyntaxError(get_source().format(line), *error_offset + 1,
                            *error_offset < json.size() ? json[*error_offset] : '\0');
    });
  }
};

class JsonDocumentSource : public JsonSource {
 public:
  JsonDocumentSource(TextInput input, JsonLayout json_layout, const std::string& text_column)
      : JsonSource(std::move(input), std::move(json_layout)), index_(text_column) {}

  RowBatch read_batch() override {
    RowBatch rows;
    // Rows that are ready do not wait for a pipe.
    while (!rows.is_full() && (rows.empty() || !cursor_.is_buffer_drained())) {
      const JsonEvent event = walker_.read_event();
      if (event.kind == JsonEvent::Kind::kEnd) {
        check_record_path_exists();
        break;
      }
      if (event.kind == JsonEvent::Kind::kRecord) add_record(event.text, rows);
      has_record_array_ |= event.kind == JsonEvent::Kind::kArrayStart &&
                           event.array_path == json_layout_.record_path;
      index_.add_event(event);
    }
    // A competing array may start after the sample from which the path was inferred.
    check_record_path_is_unique(json_layout_, index_, get_source().file);
    return rows;
  }

 private:
  void add_record(std::string_view json, RowBatch& rows) {
    const bool is_decodable = validate_row(input_.get_bad_rows(), ++record_count_, [&] {
      if (input_.has_undecodable_bytes(json))
        input_.throw_decoding_error(get_source().format(record_count_));
    });
    if (!is_decodable) return;
    if (const auto error_offset = flattener_.add_row(json, record_count_, rows))
      cursor_.throw_syntax_error(*error_offset);
  }

  void check_record_path_exists() const {
    if (has_record_array_ || json_layout_.record_path.empty()) return;
    const auto paths = index_.get_profiles() | std::views::keys | std::views::drop(1) |
                       std::ranges::to<std::vector<std::string>>();
    throw InputError(std::format(
        "{} has no array at '{}'. {}.", get_source().file, json_layout_.record_path,
        paths.empty() ? "Omit --records" : "Give --records one of: " + list_json_paths(paths)));
  }

  JsonCursor cursor_{input_, JsonCursor::Mode::kConsume};
  JsonWalker walker_{cursor_, json_layout_.record_path};
  JsonArrayIndex index_;  ///< Of the values outside the records.
  std::int64_t record_count_ = 0;
  bool has_record_array_ = false;
};

}  // namespace

std::unique_ptr<RowSource> open_json(TextInput input, const DataOptions& options) {
  JsonLayout layout = infer_json_layout(input, options);
  if (layout.is_json_lines) {
    return std::make_unique<JsonLinesSource>(std::move(input), std::move(layout));
  }
  return std::make_unique<JsonDocumentSource>(std::move(input), std::move(layout),
                                              options.text_column);
}

}  // namespace comity::data
