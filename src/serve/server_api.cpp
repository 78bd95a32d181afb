#include <atomic>
#include <chrono>
#include <format>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string_view>

#include "comity/error.h"
#include "comity/server.h"
#include "serve/feedback.h"
#include "serve/http/server.h"
#include "serve/service.h"
#include "tensor/checkpoint/copying.h"

namespace comity {
namespace {

/// Also rejects NaN.
template <class Number>
void check_option_range(std::string_view flag, Number value, Number minimum, Number maximum) {
  if (value >= minimum && value <= maximum) return;
  throw InputError(
      std::format("{} must be from {} to {}, but is {}.", flag, minimum, maximum, value));
}

void validate_server_options(const ServerOptions& options) {
  check_option_range("--port", options.port, 0, 65535);
  check_option_range<std::size_t>("--max-queue", options.max_queue_size, 1, 1'000'000);
  check_option_range<std::size_t>("--max-request-tokens", options.max_request_tokens, 1,
                                  1'000'000'000);
  check_option_range("--read-timeout", options.read_timeout_seconds, 0.1, 3600.0);
  check_option_range("--shutdown-delay", options.shutdown_delay_seconds, 0.0, 3600.0);
  check_option_range("--shutdown-timeout", options.shutdown_timeout_seconds, 0.0, 3600.0);
  if (!serve::is_loopback(options.host) && options.api_keys.empty() &&
      !options.allow_unauthenticated) {
    throw InputError(std::format(
        "--host {} is not a loopback address, so it requires an API key. Set COMITY_API_KEY, or "
        "pass --open to serve without authentication.",
        options.host));
  }
  const std::string& url = options.public_url;
  if (!url.empty() && !url.starts_with("http://") && !url.starts_with("https://")) {
    throw InputError(std::format("--public-url {}: start it with https:// or http://.", url));
  }
}

}  // namespace

class Server::State {
 public:
  State(const ServerOptions& options, const Reporter& reporter) : service_(options, reporter) {
    http_server_ = std::make_unique<serve::HttpServer>(
        options.host, options.port, std::chrono::duration<double>(options.read_timeout_seconds),
        std::bind_front(&serve::Service::handle_request, &service_));
    stop_callback_.emplace(reporter.stop_token, [this] { request_stop(); });
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  // NOLINTNEXTLINE(bugprone-exception-escape): the log line's format string is a valid constant.
  ~State() {
    request_stop();
    http_server_->wait_until_stopped();
  }

  void request_stop() {
    if (is_stop_requested_.exchange(true)) return;
    http_server_->request_stop(service_.begin_shutdown());
  }

  [[nodiscard]] serve::HttpServer& get_http_server() { return *http_server_; }
  [[nodiscard]] serve::Service& get_service() { return service_; }

 private:
  /// Created after `service_`, and destroyed after its threads, which reply.
  std::unique_ptr<serve::HttpServer> http_server_;
  serve::Service service_;
  std::atomic<bool> is_stop_requested_ = false;
  std::optional<std::stop_callback<std::function<void()>>> stop_callback_;
};

Server::Server(const ServerOptions& options, const Reporter& reporter) {
  validate_server_options(options);
  if (!options.feedback_file.empty()) serve::prepare_feedback_file(options.feedback_file);
  checkpoint::disable_weight_mapping();
  state_ = std::make_unique<State>(options, reporter);
  state_->get_service().load_initial_model();
}

Server::~Server() = default;

int Server::get_port() const { return state_->get_http_server().get_port(); }

std::string Server::get_url() const { return state_->get_http_server().get_url(); }

bool Server::reload_model() { return state_->get_service().reload_model(); }

void Server::request_stop() { state_->request_stop(); }

void Server::wait_until_stopped() { state_->get_http_server().wait_until_stopped(); }

}  // namespace comity
