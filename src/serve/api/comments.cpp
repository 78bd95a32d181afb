#include "serve/api/comments.h"

#include <algorithm>
#include <format>
#include <optional>
#include <utility>

#include "base/strings.h"
#include "labels/spelling.h"
#include "model/model.h"
#include "serve/api/body.h"
#include "serve/api/feedback.h"
#include "serve/feedback.h"
#include "serve/policy_plan.h"
#include "serve/spans.h"

namespace comity::serve {
namespace {

struct RequestedAttribute {
  std::string name;  ///< As spelled in the request.
  const labels::AttributeSource* source;
  double threshold;
};

std::string parse_comment(const JsonValue& body) {
  const JsonValue& comment = get_member(body, "comment");
  if (get_member(comment, "type") == "HTML") {
    throw_invalid_request_error("Currently, only 'PLAIN_TEXT' comments are supported.");
  }
  const JsonValue& text = get_member(comment, "text");
  std::string post = text.is_null() ? "" : parse_post(text, "comment.text");
  if (post.empty()) throw HttpError(ErrorCode::kEmptyPost, "Comment must be non-empty.");
  return post;
}

/// Resolves a name such as `INSULT_EXPERIMENTAL` or `TOXICITY@6` to its attribute.
std::optional<std::string_view> find_known_attribute(std::string_view name) {
  constexpr std::string_view kExperimental = "_EXPERIMENTAL";
  static const std::vector<std::string_view> known_names =
      labels::get_attribute_names(labels::ApiKind::kPerspective);
  name = take_until(name, '@');
  if (name.ends_with(kExperimental)) name.remove_suffix(kExperimental.size());
  const auto match = std::ranges::find(known_names, name);
  return match == known_names.end() ? std::nullopt : std::optional(*match);
}

double parse_score_threshold(const JsonValue& parameters) {
  const JsonValue& type = get_member(parameters, "scoreType");
  if (!type.is_null() && type != "PROBABILITY" && type != "SCORE_TYPE_UNSPECIFIED") {
    throw_invalid_request_error("Only the score type PROBABILITY is supported.");
  }
  const JsonValue& threshold = get_member(parameters, "scoreThreshold");
  if (threshold.is_null()) return 0;
  if (!threshold.is_number()) throw_invalid_request_error("`scoreThreshold` must be a number.");
  return threshold.get<double>();
}

void report_unsupported_attribute(std::string_view attribute, ServerMonitor& monitor) {
  monitor.record_unsupported_attribute(attribute);
  monitor.warn_rate_limited(std::format(
      "A Perspective client asked for an attribute that this model does not support ({}), and may "
      "treat the post as harmless. Change the client, or see --attribute and --drop-unsupported.",
      attribute));
}

std::vector<RequestedAttribute> parse_requested_attributes(const JsonValue& body,
                                                           const RouteContext& context) {
  constexpr std::size_t kMaxAttributes = 40;
  const JsonValue& requested = get_member(body, "requestedAttributes");
  if (!requested.is_object() || requested.empty()) {
    throw HttpError(ErrorCode::kNoAttributes, "Missing requested_attributes");
  }
  if (requested.size() > kMaxAttributes) {
    throw_invalid_request_error(std::format("Request at most {} attributes.", kMaxAttributes));
  }
  const labels::AttributeMap& supported = context.model.attributes;
  std::vector<RequestedAttribute> attributes;
  std::optional<std::string> unsupported_name;
  for (const auto& [name, parameters] : requested.items()) {
    const std::string_view attribute = find_known_attribute(name).value_or("unknown");
    if (const auto match = supported.find(attribute); match != supported.end()) {
      attributes.push_back({name, &match->second, parse_score_threshold(parameters)});
    } else {
      report_unsupported_attribute(attribute, context.monitor);
      unsupported_name = name;
    }
  }
  const bool drop_unsupported = get_boolean_member(body, "dropUnsupportedAttributes") ||
                                (context.options.drop_unsupported && !attributes.empty());
  if (!unsupported_name || drop_unsupported) return attributes;
  throw_invalid_request_error(
      std::format("Unknown requested attribute: {}. This model supports {}.", *unsupported_name,
                  labels::describe_attributes(supported, labels::ApiKind::kPerspective)));
}

void warn_of_unknown_languages(const JsonValue& languages, const RouteContext& context) {
  for (const JsonValue& tag : languages) {
    if (!tag.is_string()) continue;
    context.model.language_check->warn_if_unknown(tag.get<std::string>(),
                                                  context.monitor.get_reporter());
  }
}

/// The fields that both calls echo from the request.
JsonValue make_base_response(const JsonValue& body) {
  JsonValue response_body = JsonValue::object();
  if (const JsonValue& token = get_member(body, "clientToken"); token.is_string()) {
    response_body["clientToken"] = token;
  }
  return response_body;
}

/// `predictions` starts with that of the whole comment, and ends with one per span.
JsonValue make_attribute_scores(const RequestedAttribute& attribute, const Classifier& classifier,
                                std::span<const TextSpan> spans,
                                std::span<const Prediction> predictions) {
  const std::string source_name = attribute.source->to_string();
  const auto make_score = [&](const Prediction& prediction) {
    const float value =
        classifier.map_to_old_scale(attribute.source->compute_probability(prediction), source_name);
    return value < attribute.threshold ? JsonValue()
                                       : JsonValue{{"value", value}, {"type", "PROBABILITY"}};
  };
  JsonValue scores;
  if (JsonValue summary = make_score(predictions.front()); !summary.is_null()) {
    scores["summaryScore"] = std::move(summary);
  }
  predictions = predictions.last(spans.size());
  for (std::size_t i = 0; i < spans.size(); ++i) {
    if (JsonValue score = make_score(predictions[i]); !score.is_null()) {
      scores["spanScores"].push_back(
          {{"begin", spans[i].begin}, {"end", spans[i].end}, {"score", std::move(score)}});
    }
  }
  return scores;
}

}  // namespace

RequestPlan plan_analyze_comment(const Request& request, const RouteContext& context) {
  constexpr std::size_t kMaxSpansPerComment = 200;
  const JsonValue body = parse_body(request);
  const std::string comment = parse_comment(body);
  std::vector<RequestedAttribute> attributes = parse_requested_attributes(body, context);

  RequestPlan plan{.posts = {comment}};
  const bool strips_markup =
      context.model.classifier.get_model().scorer->get_segmentation().strips_markup;
  std::vector<TextSpan> spans =
      find_sentence_spans(comment, strips_markup,
                          get_boolean_member(body, "spanAnnotations") ? kMaxSpansPerComment : 1);
  if (spans.size() > 1) {
    for (TextSpan& span : spans) plan.posts.push_back(std::exchange(span.text, {}));
  }

  // The model needs no language and detects none: "und" is BCP 47 for undetermined.
  JsonValue base_response = make_base_response(body);
  const JsonValue& languages = get_member(body, "languages");
  const bool has_languages = languages.is_array() && !languages.empty();
  if (has_languages) warn_of_unknown_languages(languages, context);
  base_response["languages"] = base_response["detectedLanguages"] =
      has_languages ? languages : JsonValue::array({"und"});
  base_response["attributeScores"] = JsonValue::object();
  if (context.model.policy) {
    plan.contexts.push_back(
        {.language = has_languages ? parse_context_name(languages.front(), "languages[0]") : "",
         .community = parse_context_name(get_member(body, "communityId"), "communityId")});
  }

  plan.make_response = [&classifier = context.model.classifier, attributes = std::move(attributes),
                        spans = std::move(spans),
                        base_response = std::move(base_response)](auto predictions) {
    JsonValue response_body = base_response;
    add_decision(predictions.front(), response_body);
    for (const RequestedAttribute& attribute : attributes) {
      JsonValue scores = make_attribute_scores(attribute, classifier, spans, predictions);
      if (!scores.is_null()) response_body["attributeScores"][attribute.name] = std::move(scores);
    }
    return make_json_response(response_body);
  };
  return plan;
}

RequestPlan suggest_score(const Request& request, const RouteContext& context) {
  check_feedback_enabled(context);
  const JsonValue body = parse_body(request);
  const JsonValue& suggested = get_member(body, "attributeScores");
  JsonValue row{{"text", parse_comment(body)}};
  if (!suggested.is_object() || suggested.empty())
    throw_invalid_request_error("Missing attribute_scores");
  for (const auto& [name, scores] : suggested.items()) {
    const auto attribute = find_known_attribute(name);
    if (!attribute) throw_invalid_request_error(std::format("Unknown attribute: {}", name));
    const JsonValue& value = get_member(get_member(scores, "summaryScore"), "value");
    if (!value.is_number() || value < 0 || value > 1) {
      throw_invalid_request_error(
          std::format("{} needs a summaryScore with a value from 0 to 1.", name));
    }
    row[labels::fold_case(*attribute)] = value >= 0.5 ? 1 : 0;
  }
  append_feedback(context.options.feedback_file, make_json_response(row).body);
  return make_constant_plan(make_json_response(make_base_response(body)));
}

}  // namespace comity::serve
