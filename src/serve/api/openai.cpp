// OpenAI's moderation API.

#include <algorithm>

#include "base/named_enum.h"
#include "base/strings.h"
#include "serve/api/body.h"
#include "serve/api/route.h"
#include "serve/policy_plan.h"

namespace comity::serve {
namespace {

/// Joins typed content parts into one post.
std::string parse_content_parts(const JsonValue& parts, ServerMonitor& monitor) {
  std::vector<std::string> texts;
  for (const JsonValue& part : parts) {
    const JsonValue& type = get_member(part, "type");
    if (type == "image_url") {
      monitor.record_unsupported_attribute("image");
      throw_invalid_request_error("This model supports only text. Remove the image_url parts.");
    }
    if (type != "text") {
      throw_invalid_request_error(
          R"(`input` must contain only strings, or only {"type": "text"} parts.)");
    }
    texts.push_back(parse_post(get_member(part, "text"), "text"));
  }
  return parse_post(join(texts, "\n"), "input");
}

std::vector<std::string> parse_moderation_input(const JsonValue& input, ServerMonitor& monitor) {
  if (input.is_string()) return {parse_post(input, "input")};
  if (!input.is_array() || input.empty()) {
    throw_invalid_request_error(
        "`input` must be a string, or an array of strings or of text parts.");
  }
  check_post_count(input.size());
  if (!std::ranges::all_of(input, &JsonValue::is_string))
    return {parse_content_parts(input, monitor)};
  std::vector<std::string> posts;
  for (const JsonValue& text : input) posts.push_back(parse_post(text, "input"));
  return posts;
}

/// SDKs require every category. An unsupported one has no applied input types.
JsonValue make_moderation_result(Prediction prediction, const labels::AttributeMap& attributes,
                                 bool has_task_thresholds) {
  // Clients of this API act on `flagged`.
  if (prediction.decision) prediction.flagged = prediction.decision->action != Action::kAllow;
  // A policy has its own thresholds.
  const bool uses_task_thresholds = has_task_thresholds && !prediction.decision;
  JsonValue result{{"flagged", prediction.flagged}};
  add_decision(prediction, result);
  for (const std::string_view name : labels::get_attribute_names(labels::ApiKind::kOpenAi)) {
    const auto match = attributes.find(name);
    const bool is_supported = match != attributes.end();
    const bool is_flagged =
        is_supported && match->second.is_flagged(prediction, uses_task_thresholds);
    result["categories"][name] = is_flagged;
    // In this API, `flagged` is true whenever a category is.
    if (is_flagged) result["flagged"] = true;
    result["category_scores"][name] =
        is_supported ? match->second.compute_probability(prediction) : 0.0F;
    result["category_applied_input_types"][name] =
        is_supported ? JsonValue::array({"text"}) : JsonValue::array();
  }
  return result;
}

RequestPlan plan_moderation(const Request& request, const RouteContext& context) {
  const ServedModel& model = context.model;
  const JsonValue body = parse_body(request);
  RequestPlan plan{.posts = parse_moderation_input(get_member(body, "input"), context.monitor)};
  if (model.policy) plan.contexts = parse_post_contexts(body, plan.posts.size());
  for (const std::string_view name : labels::get_attribute_names(labels::ApiKind::kOpenAi)) {
    if (!model.attributes.contains(name)) context.monitor.record_unsupported_attribute(name);
  }
  plan.make_response = [&model](std::span<const Prediction> predictions) {
    JsonValue response_body{{"id", "modr-" + generate_unique_id()}, {"model", model.name}};
    const bool has_task_thresholds = !model.classifier.get_task_thresholds().empty();
    for (const Prediction& prediction : predictions) {
      response_body["results"].push_back(
          make_moderation_result(prediction, model.attributes, has_task_thresholds));
    }
    return make_json_response(response_body);
  };
  return plan;
}

Response format_openai_error(const HttpError& http_error) {
  const ErrorCode error_code = http_error.get_code();
  const bool is_overloaded = error_code == ErrorCode::kOverloaded;
  const char* type = is_overloaded                        ? "requests"
                     : get_http_status(error_code) >= 500 ? "server_error"
                                                          : "invalid_request_error";
  const bool is_input_error = error_code == ErrorCode::kInvalidRequest ||
                              error_code == ErrorCode::kPostTooLong ||
                              error_code == ErrorCode::kTooManyTokens;
  return make_error_response(
      get_http_status(error_code),
      {{"error",
        {{"message", http_error.what()},
         {"type", type},
         {"param", is_input_error ? JsonValue("input") : JsonValue()},
         {"code", is_overloaded ? "rate_limit_exceeded" : get_enum_name(error_code)}}}});
}

}  // namespace

std::vector<Route> get_openai_routes() {
  return {{"POST", "/v1/moderations", plan_moderation, format_openai_error}};
}

}  // namespace comity::serve
