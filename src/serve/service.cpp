#include "serve/service.h"

#include <chrono>
#include <format>
#include <utility>

#include "base/named_enum.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "serve/limits.h"
#include "serve/policy_plan.h"

namespace comity::serve {
namespace {

/// Represents every unknown path in the log and the metrics, since a path is client input.
constexpr Route kUnknownRoute{.path = "unknown", .format_error = format_native_error};

}  // namespace

/// The state of a request in flight.
struct Service::RequestState {
  ReplyCallback reply;
  std::shared_ptr<const ServedModel> model;
  Headers cors_headers;
  const Route* route = &kUnknownRoute;
  std::vector<std::string_view>
      allowed_methods;  ///< The path's methods, if the request used another.
  RequestPlan plan;
  Clock::time_point start_time = Clock::now();

  void find_route(std::span<const Route> routes, const Request& request) {
    const std::string path = request.get_path();
    const std::string_view method = request.method;
    for (const Route& candidate : routes) {
      if (candidate.path != path) continue;
      route = &candidate;
      if (candidate.method == (method == "HEAD" ? "GET" : method)) return allowed_methods.clear();
      allowed_methods.push_back(candidate.method);
    }
  }

  [[nodiscard]] std::optional<HttpError> validate_request(const Request& request,
                                                          const ApiKeys& keys,
                                                          const OriginPolicy& origin_policy) const {
    if (request.read_error) return request.read_error;
    if (auto http_error = origin_policy.check_origin(request)) return http_error;
    // Browsers send no key with a preflight, and hide its errors from the page.
    if (is_preflight(request)) return std::nullopt;
    if (route == &kUnknownRoute) {
      return HttpError(ErrorCode::kNotFound,
                       "Unknown route. Send posts to /v1/classify, /v1/moderations, "
                       "/v1alpha1/comments:analyze or /predict.");
    }
    if (!allowed_methods.empty()) {
      return HttpError(ErrorCode::kMethodNotAllowed,
                       std::format("Use {}.", join(allowed_methods, " or ")));
    }
    return route->skips_authentication ? std::nullopt : keys.authenticate_request(request);
  }
};

HttpError log_failure(const std::exception_ptr& failure, std::string_view route,
                      ServerMonitor& monitor) {
  try {
    std::rethrow_exception(failure);
  } catch (const HttpError& http_error) {
    monitor.warn_rate_limited(std::format("Rejected a request (route {}): {}.", route,
                                          get_enum_name(http_error.get_code())));
    return http_error;
  } catch (const std::exception& error) {
    monitor.warn_rate_limited(std::format("A request failed (route {}): {}", route, error.what()));
    return {ErrorCode::kInternalError, "Internal server error. See the server's log."};
  }
}

Service::Service(ServerOptions options, const Reporter& reporter)
    : options_(std::move(options)),
      keys_(options_.api_keys),
      origin_policy_(options_),
      monitor_(
          reporter,
          [this] { return token_counter_.get_pending_count() + batcher_.get_pending_count(); }),
      batcher_(get_thread_count(), options_.max_queue_size),
      token_counter_(options_.max_request_tokens, options_.max_queue_size,
                     std::bind_front(&Batcher::submit, &batcher_)) {
  for (const auto get_routes :
       {get_native_routes, get_perspective_routes, get_openai_routes, get_tei_routes}) {
    routes_.append_range(get_routes());
  }
}

void Service::load_initial_model() {
  const std::scoped_lock lock(reload_mutex_);
  replace_model();
}

void Service::replace_model() {
  const Reporter& reporter = monitor_.get_reporter();
  const std::shared_ptr<const ServedModel> model = load_served_model(options_, reporter);
  monitor_.record_model(model->name, model->content_hash);
  model_ = model;
  reporter.note(std::format("Serving {}, with content hash {}.", model->name, model->content_hash));
}

std::optional<HttpError> Service::check_availability(const RequestState& request_state) const {
  if (!request_state.model)
    return HttpError(ErrorCode::kLoading, "The model is loading. Retry the request.");
  if (request_state.route->probe == Probe::kReadiness &&
      shutdown_deadline_.load() != Clock::time_point::max()) {
    return HttpError(ErrorCode::kShuttingDown, "The server is shutting down.");
  }
  return std::nullopt;
}

void Service::handle_request(Request request, ReplyCallback reply) {
  const auto request_state = std::make_shared<RequestState>(
      std::move(reply), model_.load(), origin_policy_.get_cors_headers(request));
  request_state->find_route(routes_, request);
  if (const auto http_error = request_state->validate_request(request, keys_, origin_policy_)) {
    finish_request(*request_state, {}, std::make_exception_ptr(*http_error));
  } else if (is_preflight(request)) {
    request_state->plan = make_constant_plan({.content_type = "text/plain"});
    finish_request(*request_state, {}, nullptr);
  } else if (request_state->route->probe == Probe::kLiveness) {
    request_state->plan = make_healthy_plan();
    finish_request(*request_state, {}, nullptr);
  } else if (const auto unavailability = check_availability(*request_state)) {
    finish_request(*request_state, {}, std::make_exception_ptr(*unavailability));
  } else if (request_state->route->may_block || request.body.size() > kLargeBodyBytes) {
    background_.submit_task([this, request_state, request = std::move(request)] {
      start_request(request_state, request);
    });
  } else {
    start_request(request_state, request);
  }
}

std::function<std::exception_ptr()> Service::make_cancellation_poll(const Request& request) const {
  // The delay also lets a client that half-closes its connection receive a quick response.
  static constexpr std::chrono::milliseconds kDisconnectPollInterval{500};
  return [this, is_disconnected = request.is_disconnected,
          last_poll = Clock::now()]() mutable -> std::exception_ptr {
    const auto now = Clock::now();
    if (now >= shutdown_deadline_.load()) {
      return std::make_exception_ptr(
          HttpError(ErrorCode::kShuttingDown, "The server is shutting down. Retry the request."));
    }
    if (now - last_poll < kDisconnectPollInterval) return nullptr;
    last_poll = now;
    if (!is_disconnected()) return nullptr;
    return std::make_exception_ptr(
        HttpError(ErrorCode::kClientDisconnected, "The client disconnected."));
  };
}

void Service::start_request(const std::shared_ptr<RequestState>& request_state,
                            const Request& request) {
  const ServedModel& model = *request_state->model;
  RequestPlan& plan = request_state->plan;
  try {
    plan = request_state->route->make_plan(request, {model, options_, keys_, monitor_});
    for (const PostContext& post : plan.contexts)
      model.language_check->warn_if_unknown(post.language, monitor_.get_reporter());
    if (model.policy) apply_policy(*model.policy, plan, monitor_);
  } catch (...) {
    return finish_request(*request_state, {}, std::current_exception());
  }
  if (plan.posts.empty()) return finish_request(*request_state, {}, nullptr);
  token_counter_.submit(
      {.scoring = {request_state->model, plan.explain ? &model.explain : &model.classify},
       .posts = std::move(plan.posts),
       .poll_cancellation = make_cancellation_poll(request),
       .on_complete = [this, request_state](auto predictions, const std::exception_ptr& failure) {
         finish_request(*request_state, predictions, failure);
       }});
}

void Service::finish_request(RequestState& request_state, std::span<const Prediction> predictions,
                             std::exception_ptr failure) {
  const Route& route = *request_state.route;
  const RequestPlan& plan = request_state.plan;
  Response response;
  try {
    if (!failure) response = plan.make_response(predictions);
  } catch (...) {
    failure = std::current_exception();
  }
  if (failure) {
    const HttpError http_error = log_failure(failure, route.path, monitor_);
    response = plan.format_error ? plan.format_error(http_error) : route.format_error(http_error);
  }
  if (!request_state.allowed_methods.empty()) {
    response.headers.emplace_back("Allow", join(request_state.allowed_methods));
  }
  if (request_state.model)
    response.headers.emplace_back("X-Comity-Model-Hash", request_state.model->content_hash);
  response.headers.append_range(request_state.cors_headers);
  monitor_.record_predictions(predictions);
  monitor_.record_request(route.path, response.status, Clock::now() - request_state.start_time);
  request_state.reply(std::move(response));
}

Service::Clock::duration Service::begin_shutdown() {
  const auto to_duration = [](double seconds) {
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  };
  const double total_seconds = options_.shutdown_delay_seconds + options_.shutdown_timeout_seconds;
  shutdown_deadline_ = Clock::now() + to_duration(total_seconds);
  // No load balancer sends requests to a server that was never ready.
  if (!model_.load()) return {};
  monitor_.get_reporter().note(std::format(
      "Stopping. Requests that are unfinished in {} seconds are cancelled.", total_seconds));
  return to_duration(options_.shutdown_delay_seconds);
}

bool Service::reload_model() {
  const std::scoped_lock lock(reload_mutex_);
  const Reporter& reporter = monitor_.get_reporter();
  const int caller_thread_count = get_thread_count();
  set_thread_count(1);  // Leaves the other cores to requests.
  bool succeeded = true;
  try {
    replace_model();
    monitor_.record_reload(true);
    reporter.note(std::format("Reloaded {}.", options_.model));
  } catch (const std::exception& error) {
    succeeded = false;
    monitor_.record_reload(false);
    reporter.warn(std::format("Kept the old model{}, since the reload failed. {}",
                              options_.policy.file.empty() ? "" : " and the old policy",
                              error.what()));
  }
  set_thread_count(caller_thread_count);
  return succeeded;
}

}  // namespace comity::serve
