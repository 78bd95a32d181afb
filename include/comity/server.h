#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "comity/classifier.h"
#include "comity/policy.h"
#include "comity/reporter.h"

namespace comity {

/// The options of `comity serve`. Error messages name them by their command-line flags.
struct ServerOptions {
  /// As for `Classifier::load`. `Server::reload_model` reads it again.
  std::string model = kModerationModel;
  LoadOptions load;
  PolicyOptions policy;                   ///< `Server::reload_model` reads its file again.
  std::string host = "127.0.0.1";         ///< An IP address, or "localhost".
  int port = 8080;                        ///< 0 selects a free port.
  std::string public_url;                 ///< The server's external URL behind a reverse proxy.
  std::vector<std::string> cors_origins;  ///< Additional allowed origins; `*` allows all.
  std::vector<std::string> api_keys;      ///< If empty, requests are not authenticated.
  bool allow_unauthenticated = false;     ///< Permits a non-loopback `host` without `api_keys`.
  /// Each `NAME=SOURCE` maps a Perspective attribute or OpenAI category to `score`, `none`, or
  /// labels joined by `+`.
  std::vector<std::string> attributes;
  bool drop_unsupported = false;  ///< Omits unsupported Perspective attributes instead of failing.
  std::string feedback_file;      ///< The JSON Lines file of `suggestscore`; empty disables it.
  std::size_t max_queue_size = 256;          ///< The number of small requests that may wait.
  std::size_t max_request_tokens = 524'288;  ///< 1,024 posts of 512 tokens.
  double read_timeout_seconds = 30;          ///< To receive a request, or to send a response.
  double shutdown_timeout_seconds = 5;       ///< From the end of the delay until cancellation.
  double shutdown_delay_seconds = 0;         ///< From `request_stop` until the port is closed.
};

/// An HTTP server that runs on its own threads. All methods are thread-safe. It installs no signal
/// handler and prints nothing.
class Server {
 public:
  /// Loads the model and starts serving, with `get_thread_count()` scoring threads. Throws
  /// `InputError` for invalid options, an unusable model or an unavailable port. While the model
  /// loads, `/live` responds with 200 and the other routes with 503.
  ///
  /// `reporter` receives the log from any thread, one call at a time. Its callbacks must not throw,
  /// and may call only `request_stop` on the server. Its `stop_token` triggers `request_stop`.
  ///
  /// From now on the process reads weight files instead of mapping them, so that a served model's
  /// files can be overwritten. The connection limit follows the soft `RLIMIT_NOFILE`.
  explicit Server(const ServerOptions& options, const Reporter& reporter = {});
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  /// Calls `request_stop` and `wait_until_stopped`.
  ~Server();

  /// The bound port, which is never 0.
  [[nodiscard]] int get_port() const;

  /// Such as "http://127.0.0.1:8080".
  [[nodiscard]] std::string get_url() const;

  /// Loads `ServerOptions::model` again on the calling thread, while the old model serves requests.
  /// On failure, it logs a warning, keeps the old model and returns false.
  bool reload_model();

  /// Starts a graceful shutdown without blocking: `/ready` fails at once, the server stops
  /// listening after `shutdown_delay_seconds`, and it cancels the requests that are unfinished
  /// `shutdown_timeout_seconds` after that. Later calls have no effect.
  void request_stop();

  /// Blocks until a stop has been requested and every accepted request has a response.
  void wait_until_stopped();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace comity
