#include "data/output/json_lines.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/json.h"
#include "base/named_enum.h"
#include "data/output/prediction_table.h"

// Lines are built as strings, since a JSON document per row would cost more than a fast scorer.

namespace comity::data {
namespace {

std::string format_json_string(std::string_view text) {
  const auto needs_no_escape = [](unsigned char c) {
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
  };
  return std::ranges::all_of(text, needs_no_escape) ? '"' + std::string(text) + '"'
                                                    : to_json_line(text);
}

/// Opens an object, and leaves a comma after each text.
void append_texts(std::string& out, const OutputTable& table, std::size_t row) {
  out += '{';
  for (const OutputColumn& column : table) {
    out.append(format_json_string(column.name))
        .append(":")
        .append(column.is_null(row) ? "null"
                                    : format_json_string(std::get<TextCells>(column.cells)[row]));
    out += ',';
  }
}

/// Replaces the trailing comma with `}` and appends `next`.
void close_object(std::string& out, char next) {
  out.back() = '}';
  out += next;
}

std::string format_error_record(const std::string& id, const RowError& error) {
  const Json record{
      {"id", id.empty() ? Json() : Json(id)}, {"error_line", error.line}, {"error", error.message}};
  return to_json_line(record) + '\n';
}

void append_decision(std::string& out, const Decision& decision) {
  out.append(R"(,"action":")").append(get_enum_name(decision.action)).append(R"(","reasons":[)");
  for (const std::string& reason : decision.reasons) out.append(format_json_string(reason)) += ',';
  if (!decision.reasons.empty()) out.pop_back();
  out += ']';
}

/// Offsets count code points.
Json format_span(std::string_view post, Span span) {
  const auto count_code_points = [&](std::size_t bytes) {
    return std::ranges::count_if(post.substr(0, bytes), [](char c) { return (c & 0xC0) != 0x80; });
  };
  return {{"start", count_code_points(span.begin)}, {"end", count_code_points(span.end)}};
}

Json format_window(std::string_view post, const Prediction& prediction) {
  Json json{{"number", prediction.worst_window_index + 1}, {"of", prediction.window_count}};
  json.update(format_span(post, prediction.worst_span));
  return json;
}

Json to_json(std::string_view post, const Explanation& explanation) {
  constexpr double kRoundingScale = 1000;
  Json words = Json::array();
  for (const auto& [span, effect] : explanation.words) {
    Json& word = words.emplace_back(Json{{"text", span.get_text(post)}});
    word.update(format_span(post, span));
    word["effect"] = std::round(effect * kRoundingScale) / kRoundingScale;
  }
  return {{"passage", format_span(post, explanation.passage)}, {"words", words}};
}

}  // namespace

std::string format_json_lines(const LabelScheme& scheme, const PostBatch& posts,
                              std::span<const Prediction> predictions) {
  std::vector<std::string> keys{"id",     "flagged", "score",  "labels",
                                "scores", "empty",   "window", "explanation"};
  if (!predictions.empty() && predictions.front().decision)
    keys.insert(keys.end(), {"action", "reasons"});
  OutputTable texts = make_passthrough_table(posts, keys);
  texts.insert(texts.begin(), make_id_column(posts));
  std::vector<Task> tasks = scheme.tasks;
  for (Task& task : tasks) {
    task.name = format_json_string(task.name) + ':';
    for (Label& label : task.labels) label.name = format_json_string(label.name);
  }

  std::string out;
  for (std::size_t row = 0; row < predictions.size(); ++row) {
    if (const auto error = posts.errors.find(row); error != posts.errors.end()) {
      out += format_error_record(posts.ids[row], error->second);
      continue;
    }
    const Prediction& prediction = predictions[row];
    append_texts(out, texts, row);
    out += prediction.flagged ? R"("flagged":true,"score":)" : R"("flagged":false,"score":)";
    append_float(out, prediction.score);
    if (prediction.decision) append_decision(out, *prediction.decision);
    out += R"(,"labels":{)";
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      out.append(tasks[index].name).append(tasks[index].labels[prediction.labels[index]].name) +=
          ',';
    }
    close_object(out, ',');
    out += R"("scores":{)";
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      out.append(tasks[index].name) += '{';
      for (std::size_t label = 0; label < tasks[index].labels.size(); ++label) {
        out.append(tasks[index].labels[label].name) += ':';
        append_float(out, prediction.scores[index][label]);
        out += ',';
      }
      close_object(out, ',');
    }
    close_object(out, ',');
    if (prediction.empty) out += R"("empty":true,)";
    if (prediction.window_count > 1) {
      out += R"("window":)" + to_json_line(format_window(posts.texts[row], prediction)) + ',';
    }
    if (prediction.explanation) {
      out += R"("explanation":)" +
             to_json_line(to_json(posts.texts[row], *prediction.explanation)) + ',';
    }
    close_object(out, '\n');
  }
  return out;
}

std::string format_json_lines(const OutputTable& table) {
  std::string out;
  for (std::size_t row = 0; row < get_row_count(table); ++row) {
    append_texts(out, table, row);
    close_object(out, '\n');
  }
  return out;
}

}  // namespace comity::data
