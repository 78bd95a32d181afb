#include "data/posts.h"

#include <format>
#include <utility>

#include "comity/error.h"
#include "data/columns/context_columns.h"
#include "data/columns/name_mapping.h"
#include "data/columns/post_columns.h"
#include "data/table/cells.h"
#include "data/table/table_reader.h"

namespace comity::data {
namespace {

/// Calls `read`. Its `InputError` may result from dropping `bad_rows`, so it names the first.
template <class Function>
auto with_bad_row_context(const BadRows& bad_rows, const Function& read) {
  try {
    return read();
  } catch (const InputError& error) {
    if (bad_rows.empty()) throw;
    throw InputError(std::format("{} Also: {}", bad_rows.begin()->second, error.what()));
  }
}

}  // namespace

struct PostReader::State {
  State(const DataSource& file, const DataOptions& options, Reporter warning_reporter,
        bool keeps_bad_rows)
      : table(with_bad_row_context(bad_rows,
                                   [&] {
                                     return TableReader(file, options, ReadMode::kLowLatency,
                                                        keeps_bad_rows ? &bad_rows : nullptr);
                                   })),
        reporter(std::move(warning_reporter)) {}

  BadRows bad_rows;
  TableReader table;
  Reporter reporter;
  std::size_t text_column = 0;
  std::optional<std::size_t> id_column;
  ContextColumns context_columns;
  std::vector<std::size_t> passthrough;
  std::vector<PassthroughColumn> passthrough_columns;
  RowBatch rows;
  std::size_t next_row = 0;
  std::int64_t row_count = 0;
  std::int64_t blank_count = 0;
  std::int64_t first_blank_line = 0;

  /// Whether the next row in the file is a bad one.
  [[nodiscard]] bool is_at_bad_row() const {
    if (bad_rows.empty()) return false;
    return next_row < rows.size() ? bad_rows.begin()->first < rows.get_line(next_row)
                                  : rows.empty();
  }

  void take_bad_row(PostBatch& posts) {
    auto entry = bad_rows.extract(bad_rows.begin());
    posts.errors[posts.ids.size()] = {.line = entry.key(), .message = std::move(entry.mapped())};
    ++row_count;
    posts.ids.push_back(id_column ? std::string() : std::to_string(row_count));
    posts.texts.emplace_back();
    if (!context_columns.is_empty()) posts.contexts.emplace_back();
    for (std::vector<std::string>& cells : posts.passthrough) cells.emplace_back();
  }

  void report_blank_posts() {
    constexpr std::int64_t kMinBlankCount = 10;
    const std::int64_t total_blank_count = std::exchange(blank_count, 0);
    if (total_blank_count < kMinBlankCount || table.get_columns().size() == 1) return;
    reporter.warn(
        std::format("Column '{}' is blank in {} of {} rows, first at {}. If those posts are in "
                    "another column, name it with --text-column.",
                    table.get_columns()[text_column].name, total_blank_count, row_count,
                    table.get_source().format(first_blank_line)));
  }
};

PostReader::PostReader(const DataSource& file, const DataOptions& options, const Reporter& reporter,
                       const std::vector<std::string>& passthrough_columns, bool keeps_bad_rows)
    : state_(std::make_unique<State>(file, options, reporter, keeps_bad_rows)) {
  TableReader& table = state_->table;
  if (table.get_columns().empty() && table.get_sample().empty()) return;

  with_bad_row_context(state_->bad_rows, [&] {
    const PostColumns post_columns = find_post_columns(table, options);
    if (!post_columns.text) throw InputError(post_columns.ambiguity);
    table.set_text_column(*post_columns.text);
    state_->text_column = *post_columns.text;
    state_->id_column = post_columns.id;
  });
  const std::optional<std::size_t> id_column = state_->id_column;
  state_->context_columns = find_context_columns(table, options);
  for (const std::string& requested : passthrough_columns) {
    const std::size_t index = NameMapping(options.map).require_column(table, requested, "--keep");
    state_->passthrough.push_back(index);
    state_->passthrough_columns.push_back(
        {.name = table.get_columns()[index].name, .is_id = index == id_column});
  }
  reporter.note(std::format("{}: {}. Text: {}. Id: {}.", table.get_source().file, table.describe(),
                            table.get_columns()[state_->text_column].name,
                            id_column ? table.get_columns()[*id_column].name : "the row's number"));
}

PostReader::~PostReader() = default;

PostBatch PostReader::read_batch() {
  constexpr std::size_t kMaxBatchRows = 4096;
  State& state = *state_;
  if (state.next_row == state.rows.size()) {
    state.rows = with_bad_row_context(state.bad_rows, [&] { return state.table.read_batch(); });
    state.next_row = 0;
    if (state.rows.empty()) state.report_blank_posts();
  }
  PostBatch posts{.passthrough_columns = state.passthrough_columns};
  posts.passthrough.resize(state.passthrough.size());
  while (posts.ids.size() < kMaxBatchRows) {
    if (state.is_at_bad_row()) {
      state.take_bad_row(posts);
      continue;
    }
    if (state.next_row == state.rows.size()) break;
    const auto get_cell = [&](std::size_t column) {
      return state.rows.get_cell(state.next_row, column);
    };
    ++state.row_count;
    if (is_blank(get_cell(state.text_column)) && ++state.blank_count == 1)
      state.first_blank_line = state.rows.get_line(state.next_row);
    posts.ids.push_back(state.id_column ? std::string(get_cell(*state.id_column))
                                        : std::to_string(state.row_count));
    posts.texts.emplace_back(get_cell(state.text_column));
    if (!state.context_columns.is_empty())
      posts.contexts.push_back(state.context_columns.read_context(state.rows, state.next_row));
    for (std::size_t index = 0; index < state.passthrough.size(); ++index) {
      posts.passthrough[index].emplace_back(get_cell(state.passthrough[index]));
    }
    ++state.next_row;
  }
  return posts;
}

}  // namespace comity::data
