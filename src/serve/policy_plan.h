#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "comity/policy.h"
#include "serve/api/body.h"
#include "serve/api/route.h"

namespace comity::serve {

/// Masks the posts of `plan`, and makes its `make_response` receive predictions with decisions.
/// `policy` and `monitor` must stay valid until the response is sent.
void apply_policy(const Policy& policy, RequestPlan& plan, ServerMonitor& monitor);

/// The request's `language` and `community`: each is absent, a string, or an array with a string or
/// null per post. Throws `HttpError`.
std::vector<PostContext> parse_post_contexts(const JsonValue& body, std::size_t post_count);

/// A string or an integer; empty for null. Throws `HttpError`, which names the member `name`.
std::string parse_context_name(const JsonValue& value, std::string_view name);

/// Adds `action` and `reasons` to `result` if `prediction` has a decision.
void add_decision(const Prediction& prediction, JsonValue& result);

}  // namespace comity::serve
