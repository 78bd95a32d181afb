// Google's Perspective API: its routes, errors, discovery document and batches.

#include <algorithm>
#include <format>

#include "serve/api/body.h"
#include "serve/api/comments.h"
#include "serve/api/feedback.h"
#include "serve/http/multipart.h"

namespace comity::serve {
namespace {

constexpr std::string_view kAnalyzePath = "/v1alpha1/comments:analyze";
constexpr std::string_view kSuggestPath = "/v1alpha1/comments:suggestscore";

/// Emits one detail, since clients read only the first.
Response format_perspective_error(const HttpError& http_error) {
  const auto make_response = [&](int code, const char* status, const JsonValue& detail) {
    return make_error_response(code, {{"error",
                                       {{"code", code},
                                        {"message", http_error.what()},
                                        {"status", status},
                                        {"details", JsonValue::array({detail})}}}});
  };
  const auto make_error_info = [](const char* name) {
    return JsonValue{{"@type", "type.googleapis.com/google.rpc.ErrorInfo"}, {"reason", name}};
  };
  const int default_status = get_http_status(http_error.get_code());
  const auto make_invalid_argument = [&](const char* type) {
    return make_response(default_status, "INVALID_ARGUMENT",
                         {{"@type", "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"},
                          {"errorType", type}});
  };
  switch (http_error.get_code()) {
    case ErrorCode::kEmptyPost:
      return make_invalid_argument("COMMENT_EMPTY");
    case ErrorCode::kPostTooLong:
      return make_invalid_argument("COMMENT_TOO_LONG");
    case ErrorCode::kNoAttributes:
      return make_invalid_argument("NO_REQUESTED_ATTRIBUTES");
    case ErrorCode::kInvalidApiKey:
      return make_response(400, "INVALID_ARGUMENT", make_error_info("API_KEY_INVALID"));
    case ErrorCode::kMissingApiKey:
    case ErrorCode::kForbidden:
    case ErrorCode::kOriginNotAllowed:
      return make_response(403, "PERMISSION_DENIED", make_error_info("PERMISSION_DENIED"));
    case ErrorCode::kNotFound:
      return make_response(default_status, "NOT_FOUND", make_error_info("NOT_FOUND"));
    case ErrorCode::kOverloaded:
      return make_response(default_status, "RESOURCE_EXHAUSTED",
                           make_error_info("RATE_LIMIT_EXCEEDED"));
    case ErrorCode::kInternalError:
      return make_response(default_status, "INTERNAL", make_error_info("INTERNAL"));
    case ErrorCode::kShuttingDown:
    case ErrorCode::kLoading:
      return make_response(default_status, "UNAVAILABLE", make_error_info("UNAVAILABLE"));
    default:
      return make_invalid_argument("INVALID_REQUEST");
  }
}

RequestPlan plan_suggest_score(const Request& request, const RouteContext& context) {
  check_feedback_origin(request, context);
  return suggest_score(request, context);
}

/// Generated clients send their comments to `rootUrl`, so it must be this server.
RequestPlan plan_discovery(const Request& request, const RouteContext& context) {
  std::string root = context.options.public_url;
  if (root.empty()) {
    const std::string_view host = get_header(request.headers, "Host");
    if (host.empty()) throw_invalid_request_error("Send a Host header.");
    const bool is_https = get_header(request.headers, "X-Forwarded-Proto").starts_with("https");
    root = std::format("{}://{}", is_https ? "https" : "http", host);
  }
  if (!root.ends_with('/')) root += '/';
  JsonValue document = JsonValue::parse(get_web_file("discovery"));
  document["rootUrl"] = document["baseUrl"] = root;
  Response response = make_json_response(document);
  response.headers = {{"Cache-Control", "no-store"}};
  return make_constant_plan(std::move(response));
}

/// Accepts an API key on either `call` or `batch_request`.
RequestPlan plan_batch_call(const Request& call, const Request& batch_request,
                            std::size_t post_count, const RouteContext& context) {
  constexpr std::size_t kMaxSpansPerBatch = 20'000;
  try {
    if (post_count > kMaxSpansPerBatch) {
      throw_invalid_request_error(
          std::format("The batch is over the limit of {} spans.", kMaxSpansPerBatch));
    }
    if (const auto authentication_error = context.keys.authenticate_request(call);
        authentication_error && context.keys.authenticate_request(batch_request)) {
      throw HttpError(*authentication_error);
    }
    if (call.method == "POST" && call.get_path() == kAnalyzePath)
      return plan_analyze_comment(call, context);
    if (call.method != "POST" || call.get_path() != kSuggestPath) {
      throw HttpError(ErrorCode::kNotFound,
                      "A batch may contain only analyze and suggestscore calls.");
    }
    check_feedback_origin(batch_request, context);
    return suggest_score(call, context);
  } catch (...) {
    return make_constant_plan(
        format_perspective_error(log_failure(std::current_exception(), "/batch", context.monitor)));
  }
}

/// The posts of all calls form one job, so that a large batch takes one queue slot.
RequestPlan plan_batch(const Request& request, const RouteContext& context) {
  struct BatchCall {
    std::string id;
    std::size_t first_post_index;
    std::size_t post_count;
    decltype(RequestPlan::make_response) make_response;
  };
  RequestPlan plan;
  const auto calls = std::make_shared<std::vector<BatchCall>>();
  for (auto& [id, call] : parse_multipart_request(request)) {
    RequestPlan call_plan = plan_batch_call(call, request, plan.posts.size(), context);
    calls->push_back({std::move(id), plan.posts.size(), call_plan.posts.size(),
                      std::move(call_plan.make_response)});
    plan.contexts.resize(plan.posts.size());
    plan.contexts.append_range(call_plan.contexts);
    std::ranges::move(call_plan.posts, std::back_inserter(plan.posts));
  }
  const auto make_batch_response = [calls](const auto& make_call_response) {
    std::vector<ResponsePart> parts;
    parts.reserve(calls->size());
    for (const BatchCall& call : *calls) {
      parts.push_back(
          {call.id, call.post_count == 0 ? call.make_response({}) : make_call_response(call)});
    }
    return format_multipart_response(parts);
  };
  plan.make_response = [=](std::span<const Prediction> predictions) {
    return make_batch_response([&](const BatchCall& call) {
      return call.make_response(predictions.subspan(call.first_post_index, call.post_count));
    });
  };
  plan.format_error = [=](const HttpError& http_error) {
    return make_batch_response(
        [&](const BatchCall& /*any*/) { return format_perspective_error(http_error); });
  };
  return plan;
}

}  // namespace

std::vector<Route> get_perspective_routes() {
  return {{"POST", kAnalyzePath, plan_analyze_comment, format_perspective_error},
          {"POST", kSuggestPath, plan_suggest_score, format_perspective_error,
           /*skips_authentication=*/false,
           /*may_block=*/true},
          {"POST", "/batch", plan_batch, format_perspective_error, /*skips_authentication=*/true,
           /*may_block=*/true},
          {"GET", "/$discovery/rest", plan_discovery, format_perspective_error,
           /*skips_authentication=*/true}};
}

}  // namespace comity::serve
