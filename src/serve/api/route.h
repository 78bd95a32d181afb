#pragma once

#include <exception>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "comity/server.h"
#include "serve/api_keys.h"
#include "serve/http/message.h"
#include "serve/monitor.h"
#include "serve/served_model.h"

namespace comity::serve {

/// The dependencies of a route. They stay valid until the response is sent.
struct RouteContext {
  const ServedModel& model;
  const ServerOptions& options;
  const ApiKeys& keys;
  ServerMonitor& monitor;
};

/// The posts to score for a request, and a function from their predictions to the response.
struct RequestPlan {
  std::vector<std::string> posts;
  bool explain = false;
  std::function<Response(std::span<const Prediction>)> make_response;
  /// If set, overrides `Route::format_error` when scoring fails.
  std::function<Response(const HttpError&)> format_error;
  std::vector<PostContext> contexts;  ///< For a policy. Posts beyond its size have none.
};

/// A plan that returns `response` without scoring.
inline RequestPlan make_constant_plan(Response response) {
  return {.make_response = [constant_response = std::move(response)](std::span<const Prediction>) {
    return constant_response;
  }};
}

/// The response of a probe that succeeds.
inline RequestPlan make_healthy_plan() {
  return make_constant_plan({.body = R"({"status":"ok"})"});
}

enum class Probe {
  kNone,
  kLiveness,   ///< Succeeds even while the model loads.
  kReadiness,  ///< Fails from the start of a shutdown.
};

struct Route {
  std::string_view method;
  std::string_view path;
  RequestPlan (*make_plan)(const Request&, const RouteContext&);  ///< Throws `HttpError`.
  Response (*format_error)(const HttpError&);  ///< In the error format of its API.
  bool skips_authentication = false;           ///< The route is public, or authenticates by itself.
  bool may_block = false;                      ///< `make_plan` may block on disk I/O.
  Probe probe = Probe::kNone;
};

// Each API is one file.
std::vector<Route> get_native_routes();
std::vector<Route> get_perspective_routes();
std::vector<Route> get_openai_routes();
std::vector<Route> get_tei_routes();

/// Comity's native error format, which unknown routes also use.
Response format_native_error(const HttpError& http_error);

/// Logs the failure of a request to `route`, and returns an error that is safe to send to the
/// client.
HttpError log_failure(const std::exception_ptr& failure, std::string_view route,
                      ServerMonitor& monitor);

/// The embedded file of web/serve whose name without extension is `stem`.
std::string_view get_web_file(std::string_view stem);

}  // namespace comity::serve
