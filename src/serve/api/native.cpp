// Comity's native routes: scoring, the web page, health and metrics.

#include <algorithm>
#include <format>
#include <map>

#include "base/named_enum.h"
#include "data/output/json_lines.h"
#include "serve/api/body.h"
#include "serve/api/feedback.h"
#include "serve/api/route.h"
#include "serve/policy_plan.h"

namespace comity::serve {
namespace {

/// The caller's `ids` as strings, or else the numbers from 1.
std::vector<std::string> parse_post_ids(const JsonValue& body, std::size_t post_count) {
  const JsonValue& values = get_member(body, "ids");
  if (!values.is_null() && (!values.is_array() || values.size() != post_count)) {
    throw_invalid_request_error(
        std::format("`ids` must be an array of the same length as `texts`, {}.", post_count));
  }
  std::vector<std::string> ids;
  ids.reserve(post_count);
  for (std::size_t index = 0; index < post_count; ++index) {
    const JsonValue id = values.is_null() ? JsonValue(index + 1) : values[index];
    if (!id.is_string() && !id.is_number_integer()) {
      throw_invalid_request_error(
          std::format("`ids[{}]` must be a string or a 64-bit integer.", index));
    }
    ids.push_back(id.is_string() ? id.get<std::string>() : id.dump());
  }
  return ids;
}

RequestPlan plan_classify(const Request& request, const RouteContext& context) {
  const JsonValue body = parse_body(request);
  const JsonValue& texts = get_member(body, "texts");
  if (!texts.is_array())
    throw_invalid_request_error(R"(Send the posts as {"texts": ["...", "..."]}.)");
  check_post_count(texts.size());
  data::PostBatch posts{.ids = parse_post_ids(body, texts.size())};
  for (const JsonValue& text : texts) {
    posts.texts.push_back(parse_post(text, "texts[" + std::to_string(posts.texts.size()) + ']'));
  }
  RequestPlan plan{.posts = posts.texts, .explain = get_boolean_member(body, "explain")};
  if (context.model.policy) plan.contexts = parse_post_contexts(body, texts.size());
  plan.make_response = [&model = context.model, posts = std::move(posts)](auto predictions) {
    std::string results =
        data::format_json_lines(model.classifier.get_scheme(), posts, predictions);
    if (!results.empty()) results.pop_back();
    std::ranges::replace(results, '\n', ',');
    return Response{.body = std::format(R"({{"results":[{}],"model_hash":"{}"}})", results,
                                        model.content_hash)};
  };
  return plan;
}

RequestPlan plan_model_info(const Request& /*request*/, const RouteContext& context) {
  const ServedModel& model = context.model;
  JsonValue tasks = JsonValue::array();
  for (const Task& task : model.classifier.get_scheme().tasks) {
    JsonValue labels = JsonValue::array();
    for (const auto& [name, benign] : task.labels) {
      labels.push_back({{"name", name}, {"benign", benign}});
    }
    tasks.push_back({{"name", task.name}, {"labels", labels}});
  }
  JsonValue attributes = JsonValue::object();
  for (const auto& [name, source] : model.attributes) attributes[name] = source.to_string();
  JsonValue task_thresholds = JsonValue::object();
  for (const auto& [task, threshold] : model.classifier.get_task_thresholds())
    task_thresholds[task] = threshold;
  return make_constant_plan(
      make_json_response({{"name", model.name},
                          {"model_hash", model.content_hash},
                          {"threshold", model.classifier.get_threshold()},
                          {"task_thresholds", task_thresholds},
                          {"tasks", tasks},
                          {"unlearned_tasks", model.classifier.get_unlearned_tasks()},
                          {"attributes", attributes}}));
}

RequestPlan plan_health(const Request& /*request*/, const RouteContext& /*context*/) {
  return make_healthy_plan();
}

RequestPlan plan_metrics(const Request& /*request*/, const RouteContext& context) {
  return make_constant_plan({.content_type = "text/plain; version=0.0.4; charset=utf-8",
                             .body = context.monitor.serialize_metrics()});
}

RequestPlan plan_openapi(const Request& /*request*/, const RouteContext& /*context*/) {
  JsonValue document = JsonValue::parse(get_web_file("openapi"));
  document["info"]["version"] = COMITY_VERSION;
  return make_constant_plan(make_json_response(document));
}

RequestPlan plan_web_file(std::string_view stem, const std::string& content_type) {
  return make_constant_plan({.content_type = content_type + "; charset=utf-8",
                             .body = std::string(get_web_file(stem)),
                             .headers = {{"Cache-Control", "no-cache"},
                                         {"Content-Security-Policy",
                                          "default-src 'self'; img-src data:; base-uri 'none'; "
                                          "form-action 'none'; frame-ancestors 'none'"}}});
}

RequestPlan plan_index_page(const Request&, const RouteContext&) {
  return plan_web_file("index", "text/html");
}
RequestPlan plan_stylesheet(const Request&, const RouteContext&) {
  return plan_web_file("style", "text/css");
}
RequestPlan plan_script(const Request&, const RouteContext&) {
  return plan_web_file("script", "text/javascript");
}

}  // namespace

std::vector<Route> get_native_routes() {
  const auto make_public_route = [](std::string_view path, decltype(Route::make_plan) make_plan,
                                    Probe probe = Probe::kNone) {
    return Route{.method = "GET",
                 .path = path,
                 .make_plan = make_plan,
                 .format_error = format_native_error,
                 .skips_authentication = true,
                 .probe = probe};
  };
  return {{"POST", "/v1/classify", plan_classify, format_native_error},
          {"GET", "/v1/model", plan_model_info, format_native_error},
          {.method = "POST",
           .path = "/v1/feedback",
           .make_plan = plan_feedback,
           .format_error = format_native_error,
           .may_block = true},
          make_public_route("/live", plan_health, Probe::kLiveness),
          make_public_route("/ready", plan_health, Probe::kReadiness),
          make_public_route("/health", plan_health, Probe::kReadiness),
          make_public_route("/ping", plan_health, Probe::kReadiness),
          make_public_route("/metrics", plan_metrics),
          make_public_route("/openapi.json", plan_openapi),
          make_public_route("/", plan_index_page),
          make_public_route("/style.css", plan_stylesheet),
          make_public_route("/script.js", plan_script)};
}

Response format_native_error(const HttpError& http_error) {
  return make_error_response(
      get_http_status(http_error.get_code()),
      {{"error",
        {{"code", get_enum_name(http_error.get_code())}, {"message", http_error.what()}}}});
}

std::string_view get_web_file(std::string_view stem) {
  static const std::map<std::string_view, std::string_view> files{
#include "web/serve.inc"
  };
  return files.at(stem);
}

}  // namespace comity::serve
