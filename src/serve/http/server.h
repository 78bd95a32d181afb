#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "serve/http/message.h"

namespace comity::serve {

/// Throws `InputError` unless `host` is an IP address or "localhost".
bool is_loopback(const std::string& host);

/// An HTTP/1.1 server. One thread serves all connections with non-blocking I/O, so an idle or slow
/// one costs only its buffer. It enforces the connection and byte limits of serve/limits.h.
class HttpServer {
 public:
  /// Must not block or throw, and must ensure that the callback is called exactly once. It also
  /// receives requests with a `read_error`.
  using Handler = std::function<void(Request, ReplyCallback)>;

  /// Starts serving on a new thread, or throws `InputError`. `timeout` applies separately to
  /// reading a request (from its first byte) and writing the response.
  HttpServer(const std::string& host, int port, std::chrono::duration<double> timeout,
             Handler handler);

  /// Requires an earlier call of `request_stop`.
  ~HttpServer();

  [[nodiscard]] int get_port() const;

  /// Such as "http://127.0.0.1:8080".
  [[nodiscard]] std::string get_url() const;

  /// After `delay`, closes the listening socket and drains the connections. Does not block. Call it
  /// once.
  void request_stop(std::chrono::steady_clock::duration delay = {});

  /// Blocks until every connection is drained. Thread-safe.
  void wait_until_stopped();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace comity::serve
