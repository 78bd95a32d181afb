#include "data/output/prediction_table.h"

#include <algorithm>
#include <format>
#include <functional>
#include <iterator>
#include <memory>
#include <ranges>
#include <utility>

#include "base/named_enum.h"
#include "base/strings.h"
#include "comity/error.h"
#include "data/columns/names.h"
#include "labels/decision.h"

namespace comity::data {
namespace {

/// Prepends `prefix` until `name` is not in `used_names`, and adds it there.
std::string reserve_unique_name(std::string name, std::string_view prefix,
                                std::vector<std::string>& used_names) {
  while (std::ranges::contains(used_names, name)) name.insert(0, prefix);
  return used_names.emplace_back(std::move(name));
}

template <class Cell, class Getter>
std::vector<Cell> gather_cells(std::span<const Prediction> predictions, Getter getter) {
  std::vector<Cell> cells;
  cells.reserve(predictions.size());
  for (const Prediction& prediction : predictions) cells.push_back(std::invoke(getter, prediction));
  return cells;
}

void add_decisions(OutputTable& table, std::span<const Prediction> predictions,
                   std::vector<std::string>& used_names) {
  TextCells actions;
  const auto reasons = std::make_shared<std::vector<std::string>>();
  for (const Prediction& prediction : predictions) {
    const Decision decision = prediction.decision.value_or(Decision());
    actions.push_back(get_enum_name(decision.action));
    reasons->push_back(join(decision.reasons, "; "));
  }
  table.push_back({.name = used_names.emplace_back("action"), .cells = std::move(actions)});
  table.push_back({.name = used_names.emplace_back("reasons"),
                   .cells = TextCells(reasons->begin(), reasons->end()),
                   .is_untrusted = true,
                   .owned_texts = reasons});
}

void add_explanations(OutputTable& table, const PostBatch& posts,
                      std::span<const Prediction> predictions,
                      std::vector<std::string>& used_names) {
  std::vector<TextCells> columns(1 + Explanation::kMaxWords, TextCells(predictions.size()));
  for (std::size_t row = 0; row < predictions.size(); ++row) {
    const auto [passage, words] = predictions[row].explanation.value_or(Explanation());
    columns[0][row] = passage.get_text(posts.texts[row]);
    for (std::size_t i = 0; i < words.size(); ++i)
      columns[i + 1][row] = words[i].span.get_text(posts.texts[row]);
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    table.push_back({.name = reserve_unique_name(i == 0 ? "passage" : std::format("word_{}", i),
                                                 "explained_", used_names),
                     .cells = std::move(columns[i]),
                     .is_untrusted = true});
  }
}

}  // namespace

OutputColumn make_id_column(const PostBatch& posts) {
  return {.name = "id", .cells = TextCells(posts.ids.begin(), posts.ids.end())};
}

OutputTable make_passthrough_table(const PostBatch& posts, std::vector<std::string> used_names) {
  OutputTable table;
  for (std::size_t index = 0; index < posts.passthrough_columns.size(); ++index) {
    const PassthroughColumn& column = posts.passthrough_columns[index];
    if (column.is_id && column.name == used_names.front()) continue;
    table.push_back(
        {.name = reserve_unique_name(column.name, "input_", used_names),
         .cells = TextCells(posts.passthrough[index].begin(), posts.passthrough[index].end()),
         .is_untrusted = !column.is_id});
  }
  return table;
}

OutputTable make_prediction_table(const LabelScheme& scheme, const PostBatch& posts,
                                  std::span<const Prediction> predictions, bool has_explanations,
                                  bool has_decisions) {
  std::vector<std::string> used_names{"id", "flagged", "score", "empty"};
  OutputTable table{
      make_id_column(posts),
      {.name = "flagged", .cells = gather_cells<bool>(predictions, &Prediction::flagged)},
      {.name = "score", .cells = gather_cells<float>(predictions, &Prediction::score)}};
  if (has_decisions) add_decisions(table, predictions, used_names);
  for (std::size_t index = 0; index < scheme.tasks.size(); ++index) {
    const Task& task = scheme.tasks[index];
    const auto label = [&](const Prediction& p) -> auto& {
      return task.labels[p.labels[index]].name;
    };
    table.push_back({.name = reserve_unique_name(task.name, "label_", used_names),
                     .cells = gather_cells<std::string_view>(predictions, label)});
  }
  for (std::size_t index = 0; index < scheme.tasks.size(); ++index) {
    const Task& task = scheme.tasks[index];
    for (std::size_t label = 0; label < task.labels.size(); ++label) {
      const auto score = [&](const Prediction& p) { return p.scores[index][label]; };
      table.push_back({.name = reserve_unique_name(task.name + ':' + task.labels[label].name,
                                                   "score_", used_names),
                       .cells = gather_cells<float>(predictions, score)});
    }
  }
  table.push_back({.name = "empty", .cells = gather_cells<bool>(predictions, &Prediction::empty)});
  if (has_explanations) add_explanations(table, posts, predictions, used_names);
  std::ranges::move(make_passthrough_table(posts, std::move(used_names)),
                    std::inserter(table, table.begin() + 1));
  return table;
}

void add_error_columns(OutputTable& table, const PostBatch& posts,
                       std::vector<std::string>& line_storage) {
  std::vector<bool> is_bad(posts.ids.size());
  TextCells messages(posts.ids.size());
  line_storage.assign(posts.ids.size(), {});
  for (const auto& [row, error] : posts.errors) {
    is_bad[row] = true;
    messages[row] = error.message;
    line_storage[row] = std::to_string(error.line);
  }
  for (OutputColumn& column : table | std::views::drop(1)) column.null_mask = is_bad;
  auto used_names =
      std::ranges::to<std::vector>(table | std::views::transform(&OutputColumn::name));
  std::vector<bool> is_scored = std::move(is_bad);
  is_scored.flip();
  table.push_back({.name = reserve_unique_name("error_line", "row_", used_names),
                   .cells = TextCells(line_storage.begin(), line_storage.end()),
                   .null_mask = is_scored});
  table.push_back({.name = reserve_unique_name("error", "row_", used_names),
                   .cells = std::move(messages),
                   .is_untrusted = true,
                   .null_mask = is_scored});
}

Submission resolve_submission(const LabelScheme& scheme, const std::string& task,
                              bool assume_parent, std::vector<std::string> header) {
  if (header.empty()) header = {"id", "label"};
  if (header.size() != 2 || header[0] == header[1]) {
    throw InputError("Give --submission-header two different names, as in text_id,result.");
  }
  const auto match =
      std::ranges::find_if(scheme.tasks, [&](const Task& t) { return is_same_name(t.name, task); });
  if (match == scheme.tasks.end()) {
    throw InputError(std::format("The model has no task '{}'. Give --submission one of: {}.", task,
                                 join(scheme.tasks | std::views::transform(&Task::name))));
  }
  const std::size_t index = match - scheme.tasks.begin();
  const auto is_top_tier = [&](const Group& group) {
    return group.tasks.front() == index && group.tasks.size() > 1;
  };
  if (assume_parent && std::ranges::any_of(scheme.groups, is_top_tier)) {
    throw InputError(std::format(
        "The task '{}' is a top tier, which has no parent. Omit --assume-parent.", task));
  }
  return {.task = index, .assume_parent = assume_parent, .header = std::move(header)};
}

OutputTable make_submission_table(const LabelScheme& scheme, const Submission& submission,
                                  const PostBatch& posts, std::span<const Prediction> predictions) {
  const Task& task = scheme.tasks[submission.task];
  const auto label = [&](const Prediction& prediction) -> std::string_view {
    const int label_index = submission.assume_parent ? labels::predict_label_given_harmful(
                                                           scheme, prediction, submission.task)
                                                     : prediction.labels[submission.task];
    return task.labels[label_index].name;
  };
  OutputTable table{
      {.name = submission.header[0], .cells = make_id_column(posts).cells},
      {.name = submission.header[1], .cells = gather_cells<std::string_view>(predictions, label)}};
  std::ranges::move(make_passthrough_table(posts, submission.header), std::back_inserter(table));
  return table;
}

}  // namespace comity::data
