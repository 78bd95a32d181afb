#include "scored_batch.h"

#include <concepts>
#include <ranges>
#include <string_view>
#include <variant>

#include "base/named_enum.h"
#include "conversions.h"
#include "data/output/prediction_table.h"
#include "text/utf8.h"

namespace comity::python {

namespace nb = nanobind;

namespace {

nb::tuple convert_span(std::string_view post, Span span) {
  return nb::make_tuple(to_python_string(span.get_text(post)),
                        text::count_code_points(post.substr(0, span.begin)),
                        text::count_code_points(post.substr(0, span.end)));
}

nb::object convert_window(std::string_view post, const Prediction& prediction) {
  if (prediction.window_count <= 1) return nb::none();
  return nb::make_tuple(convert_span(post, prediction.worst_span),
                        prediction.worst_window_index + 1, prediction.window_count);
}

nb::object convert_explanation(std::string_view post, const Prediction& prediction) {
  if (!prediction.explanation) return nb::none();
  nb::list words;
  for (const auto& [span, effect] : prediction.explanation->words)
    words.append(nb::make_tuple(convert_span(post, span), effect));
  return nb::make_tuple(convert_span(post, prediction.explanation->passage), words);
}

nb::object convert_decision(const Prediction& prediction) {
  if (!prediction.decision) return nb::none();
  nb::list reasons;
  for (const std::string& reason : prediction.decision->reasons)
    reasons.append(to_python_string(reason));
  return nb::make_tuple(to_python_string(get_enum_name(prediction.decision->action)), reasons);
}

template <class Cell>
nb::list convert_cells(const std::vector<Cell>& cells) {
  nb::list values;
  for (const Cell cell : cells) {
    if constexpr (std::same_as<Cell, std::string_view>) {
      values.append(to_python_string(cell));
    } else {
      values.append(cell);
    }
  }
  return values;
}

}  // namespace

nb::tuple convert_row(const ScoredBatch& batch, std::size_t index) {
  const Prediction& prediction = batch.predictions.at(index);
  nb::dict labels;
  nb::dict scores;
  for (std::size_t task_index = 0; task_index < batch.scheme.tasks.size(); ++task_index) {
    const Task& task = batch.scheme.tasks[task_index];
    nb::dict label_scores;
    for (std::size_t label = 0; label < task.labels.size(); ++label)
      label_scores[to_python_string(task.labels[label].name)] =
          prediction.scores[task_index][label];
    const nb::str name = to_python_string(task.name);
    labels[name] = to_python_string(task.labels[prediction.labels[task_index]].name);
    scores[name] = label_scores;
  }
  const std::string& post = batch.posts[index];
  return nb::make_tuple(prediction.score, prediction.flagged, labels, scores, prediction.empty,
                        convert_window(post, prediction), convert_explanation(post, prediction),
                        convert_decision(prediction));
}

nb::dict convert_columns(const ScoredBatch& batch) {
  data::PostBatch posts;
  if (batch.has_explanations) posts.texts = batch.posts;
  const data::OutputTable table = data::make_prediction_table(
      batch.scheme, posts, batch.predictions, batch.has_explanations, batch.has_decisions);
  nb::dict columns;
  for (const data::OutputColumn& column : table | std::views::drop(1)) {
    columns[to_python_string(column.name)] =
        std::visit([](const auto& cells) { return convert_cells(cells); }, column.cells);
  }
  return columns;
}

}  // namespace comity::python
