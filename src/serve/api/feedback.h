#pragma once

#include "serve/api/route.h"

// Each function throws `HttpError` for a request that it rejects.

namespace comity::serve {

/// Without an API key, any visitor of a page from an allowed origin could poison the training data.
/// Browsers send `Origin` with every POST, and server-side clients do not.
void check_feedback_origin(const Request& request, const RouteContext& context);

void check_feedback_enabled(const RouteContext& context);

/// `POST /v1/feedback`. Blocks until the decision is on disk.
RequestPlan plan_feedback(const Request& request, const RouteContext& context);

}  // namespace comity::serve
