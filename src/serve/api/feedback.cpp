// The native route for moderators' decisions, and the checks that every feedback route shares.

#include "serve/api/feedback.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <format>
#include <optional>
#include <string>
#include <vector>

#include "base/strings.h"
#include "data/labelled/task_match.h"
#include "labels/scheme.h"
#include "labels/spelling.h"
#include "serve/api/body.h"
#include "serve/feedback.h"

namespace comity::serve {
namespace {

/// The optional member `name`, as a string; null if it is absent. An integer keeps all its digits.
JsonValue parse_feedback_field(const JsonValue& body, std::string_view name) {
  constexpr std::size_t kMaxByteCount = 256;
  const JsonValue& value = get_member(body, name);
  if (value.is_number_integer()) return value.dump();
  if (value.is_null() ||
      (value.is_string() && value.get_ref<const std::string&>().size() <= kMaxByteCount))
    return value;
  throw_invalid_request_error(std::format(
      "`{}` must be an integer, or a string of at most {} bytes.", name, kMaxByteCount));
}

template <class Named>
std::string join_member_names(const std::vector<Named>& items) {
  std::vector<std::string> names(items.size());
  std::ranges::transform(items, names.begin(), &Named::name);
  return join(names);
}

/// Adds one member per labelled task to `row`, in the model's spelling.
void add_feedback_labels(const JsonValue& requested, const LabelScheme& scheme, JsonValue& row) {
  if (!requested.is_object() || requested.empty()) {
    throw_invalid_request_error(
        std::format(R"(Send the decision as "labels": {{"TASK": "LABEL"}}. The tasks are {}.)",
                    join_member_names(scheme.tasks)));
  }
  for (const auto& [name, value] : requested.items()) {
    const auto task = std::ranges::find_if(
        scheme.tasks, [&](const Task& other) { return labels::is_same_label(other.name, name); });
    if (task == scheme.tasks.end()) {
      throw_invalid_request_error(
          std::format("`labels` has the unknown task '{:.100}'. The tasks are {}.", name,
                      join_member_names(scheme.tasks)));
    }
    std::string label;
    if (value.is_string()) label = value.get<std::string>();
    if (value.is_number() || value.is_boolean()) label = value.dump();
    const std::optional<int> index =
        labels::normalize_label(label).empty()
            ? std::nullopt
            : data::find_task_label(scheme, task - scheme.tasks.begin(), label);
    if (!index) {
      throw_invalid_request_error(std::format("`labels.{}` is '{:.100}', but must be one of {}.",
                                              task->name, label, join_member_names(task->labels)));
    }
    row[task->name] =
        labels::is_binary_task(*task) ? JsonValue(*index) : JsonValue(task->labels[*index].name);
  }
}

}  // namespace

void check_feedback_origin(const Request& request, const RouteContext& context) {
  if (!context.options.api_keys.empty() || get_header(request.headers, "Origin").empty()) return;
  throw HttpError(ErrorCode::kForbidden, "Without an API key, web pages may not send feedback.");
}

void check_feedback_enabled(const RouteContext& context) {
  if (!context.options.feedback_file.empty()) return;
  throw HttpError(ErrorCode::kForbidden, "Feedback is disabled. Start the server with --feedback.");
}

RequestPlan plan_feedback(const Request& request, const RouteContext& context) {
  check_feedback_origin(request, context);
  check_feedback_enabled(context);
  const JsonValue body = parse_body(request);
  const std::string post = parse_post(get_member(body, "text"), "text");
  if (post.empty()) throw_invalid_request_error("`text` must not be empty.");
  JsonValue row{{"text", post}};
  for (const char* name : {"id", "language", "time", "model_hash"})
    row[name] = parse_feedback_field(body, name);
  if (row["time"].is_null()) {
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    row["time"] = std::format("{:%FT%TZ}", now);
  }
  if (row["model_hash"].is_null()) row["model_hash"] = context.model.content_hash;
  add_feedback_labels(get_member(body, "labels"), context.model.classifier.get_scheme(), row);
  append_feedback(context.options.feedback_file, make_json_response(row).body);
  return make_constant_plan({.body = R"({"status":"ok"})"});
}

}  // namespace comity::serve
