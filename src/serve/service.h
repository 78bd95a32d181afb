#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "serve/api/route.h"
#include "serve/background_thread.h"
#include "serve/batcher.h"
#include "serve/origins.h"
#include "serve/token_counter.h"

namespace comity::serve {

/// Passes each request through its route, the token counter and the batcher, and sends the
/// response.
class Service {
 public:
  /// Throws `InputError` for invalid options.
  Service(ServerOptions options, const Reporter& reporter);

  /// Until it returns, only the liveness probe succeeds. Throws `InputError`.
  void load_initial_model();

  /// Does not block on scoring or disk I/O.
  void handle_request(Request request, ReplyCallback reply);

  /// Loads the model again for subsequent requests. On failure, it logs a warning, keeps the old
  /// model and returns false.
  bool reload_model();

  /// Makes the readiness probe fail, and returns the delay after which to stop listening. Requests
  /// that are unfinished `shutdown_timeout_seconds` after that delay are cancelled.
  std::chrono::steady_clock::duration begin_shutdown();

 private:
  using Clock = std::chrono::steady_clock;
  struct RequestState;

  [[nodiscard]] std::function<std::exception_ptr()> make_cancellation_poll(
      const Request& request) const;
  void replace_model();
  [[nodiscard]] std::optional<HttpError> check_availability(
      const RequestState& request_state) const;
  void start_request(const std::shared_ptr<RequestState>& request_state, const Request& request);
  void finish_request(RequestState& request_state, std::span<const Prediction> predictions,
                      std::exception_ptr failure);

  const ServerOptions options_;
  const ApiKeys keys_;
  const OriginPolicy origin_policy_;
  std::atomic<Clock::time_point> shutdown_deadline_{Clock::time_point::max()};
  ServerMonitor monitor_;
  std::vector<Route> routes_;
  std::atomic<std::shared_ptr<const ServedModel>> model_;  ///< Null until it is first loaded.
  std::mutex reload_mutex_;
  Batcher batcher_;
  TokenCounter token_counter_;
  BackgroundThread background_;
};

}  // namespace comity::serve
