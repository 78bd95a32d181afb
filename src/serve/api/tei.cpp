// The classifier routes of Hugging Face's Text Embeddings Inference (TEI).

#include <algorithm>
#include <cmath>
#include <limits>

#include "serve/api/body.h"
#include "serve/api/route.h"
#include "serve/limits.h"

namespace comity::serve {
namespace {

/// Parses a string, or an array of one or two. The model has no pair input, so a pair becomes two
/// lines.
std::string parse_tei_input(const JsonValue& input) {
  std::string post;
  if (!input.is_array()) {
    post = parse_post(input, "inputs");
  } else if (input.size() == 1) {
    post = parse_post(input[0], "inputs");
  } else if (input.size() == 2) {
    post = parse_post(parse_post(input[0], "inputs") + '\n' + parse_post(input[1], "inputs"),
                      "inputs");
  } else {
    throw_invalid_request_error(
        R"(`inputs` must be a text, a pair, or a batch such as [["a"], ["b"]].)");
  }
  if (post.empty()) throw HttpError(ErrorCode::kEmptyPost, "`inputs` cannot be empty.");
  return post;
}

/// The logit of the label's probability: for a sigmoid if `is_binary`, otherwise for a softmax over
/// the task.
float compute_logit(const std::vector<float>& task_scores, int label, bool is_binary) {
  const auto clamped_log = [](float p) {
    return std::log(std::max(p, std::numeric_limits<float>::min()));
  };
  return clamped_log(task_scores[label]) - (is_binary ? clamped_log(task_scores.front()) : 0);
}

JsonValue rank_labels(const Prediction& prediction, std::span<const labels::NamedLabel> labels,
                      bool raw_scores) {
  std::vector<std::pair<float, std::string_view>> scores;
  for (const auto& [name, task, label] : labels) {
    const bool is_binary = std::ranges::count(labels, task, &labels::NamedLabel::task_index) == 1;
    const std::vector<float>& task_scores = prediction.scores[task];
    scores.emplace_back(
        raw_scores ? compute_logit(task_scores, label, is_binary) : task_scores[label], name);
  }
  std::ranges::sort(scores, std::greater());
  JsonValue ranked = JsonValue::array();
  for (const auto& [score, name] : scores) ranked.push_back({{"score", score}, {"label", name}});
  return ranked;
}

RequestPlan plan_predict(const Request& request, const RouteContext& context) {
  const JsonValue body = parse_body(request);
  const JsonValue& inputs = get_member(body, "inputs");
  const bool is_batch = inputs.is_array() && !inputs.empty() && inputs[0].is_array();
  RequestPlan plan;
  if (is_batch) {
    check_post_count(inputs.size());
    for (const JsonValue& input : inputs) plan.posts.push_back(parse_tei_input(input));
  } else {
    plan.posts.push_back(parse_tei_input(inputs));
  }
  plan.make_response = [&model = context.model, is_batch,
                        raw_scores = get_boolean_member(body, "rawScores")](
                           std::span<const Prediction> predictions) {
    const std::vector<labels::NamedLabel> labels =
        labels::get_named_labels(model.classifier.get_scheme());
    JsonValue results = JsonValue::array();
    for (const Prediction& prediction : predictions) {
      results.push_back(rank_labels(prediction, labels, raw_scores));
    }
    return make_json_response(is_batch ? results : results[0]);
  };
  return plan;
}

RequestPlan plan_info(const Request& /*request*/, const RouteContext& context) {
  JsonValue classifier;
  int id = 0;
  for (const labels::NamedLabel& label :
       labels::get_named_labels(context.model.classifier.get_scheme())) {
    classifier["id2label"][std::to_string(id)] = label.name;
    classifier["label2id"][label.name] = id++;
  }
  constexpr std::array kDtypeNames{"auto", "float32", "int8",
                                   "bfloat16"};  // Indexed by `Precision`.
  const char* dtype_name =
      kDtypeNames.at(static_cast<std::size_t>(context.options.load.hardware.precision));
  // TEI's lengths are in tokens. Posts are never truncated here, so the limit is in bytes.
  return make_constant_plan(
      make_json_response({{"model_id", context.model.name},
                          {"model_sha", nullptr},
                          {"model_dtype", dtype_name},
                          {"served_model_name", context.model.name},
                          {"model_type", {{"classifier", classifier}}},
                          {"max_concurrent_requests", context.options.max_queue_size},
                          {"max_input_length", kMaxPostBytes},
                          {"max_batch_tokens", context.options.max_request_tokens},
                          {"max_batch_requests", nullptr},
                          {"max_client_batch_size", kMaxPosts},
                          {"auto_truncate", false},
                          {"tokenization_workers", 0},
                          {"version", COMITY_VERSION},
                          {"sha", nullptr},
                          {"docker_label", nullptr}}));
}

Response format_tei_error(const HttpError& http_error) {
  const auto make_response = [&](int status, const char* type) {
    return make_error_response(status, {{"error", http_error.what()}, {"error_type", type}});
  };
  const int default_status = get_http_status(http_error.get_code());
  switch (http_error.get_code()) {
    case ErrorCode::kEmptyPost:
      return make_response(default_status, "Empty");
    case ErrorCode::kInvalidRequest:
    case ErrorCode::kPostTooLong:
    case ErrorCode::kTooManyTokens:
      return make_response(422, "Validation");
    case ErrorCode::kOverloaded:
      return make_response(default_status, "Overloaded");
    case ErrorCode::kInternalError:
      return make_response(424, "Backend");
    case ErrorCode::kShuttingDown:
    case ErrorCode::kLoading:
      return make_response(default_status, "Unhealthy");
    default:
      return make_response(default_status, "Validation");
  }
}

}  // namespace

std::vector<Route> get_tei_routes() {
  return {{"POST", "/predict", plan_predict, format_tei_error},
          {"POST", "/", plan_predict, format_tei_error},
          {"POST", "/invocations", plan_predict, format_tei_error},
          {"GET", "/info", plan_info, format_tei_error}};
}

}  // namespace comity::serve
