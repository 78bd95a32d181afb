#include "serve/http/server.h"

#include <algorithm>
#include <format>
#include <list>
#include <mutex>
#include <sstream>
#include <thread>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <sys/resource.h>

#include "serve/http/connection.h"

namespace comity::serve {
namespace {

asio::ip::address parse_ip_address(const std::string& host) {
  boost::system::error_code error;
  auto address = asio::ip::make_address(host == "localhost" ? "127.0.0.1" : host, error);
  if (!error) return address;
  throw InputError(
      std::format("--host {}: expected an IP address, such as 127.0.0.1, 0.0.0.0 or ::.", host));
}

/// The process's soft limit of descriptors, less a reserve for files.
std::size_t compute_connection_limit() {
  constexpr rlim_t kReservedDescriptors = 64;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::min(kMaxConnections,
                  limit.rlim_cur - std::min(kReservedDescriptors, limit.rlim_cur / 2));
}

}  // namespace

class HttpServer::State {
 public:
  State(const asio::ip::tcp::endpoint& endpoint, std::chrono::duration<double> timeout,
        Handler handler)
      : server_state_{.handler = std::move(handler), .timeout = timeout},
        acceptor_(io_context_, endpoint),
        bound_endpoint_(acceptor_.local_endpoint()) {
    acceptor_.non_blocking(true);
    asio::co_spawn(io_context_, accept_connections(), asio::detached);
    asio::co_spawn(io_context_, enforce_timeouts(), asio::detached);
    thread_ = std::jthread([this] { io_context_.run(); });
  }

  [[nodiscard]] const asio::ip::tcp::endpoint& get_endpoint() const { return bound_endpoint_; }

  void wait_until_stopped() {
    std::call_once(join_flag_, [this] { thread_.join(); });
  }

  void request_stop(Clock::duration delay) {
    asio::co_spawn(io_context_, stop_listening(delay), asio::detached);
  }

 private:
  asio::awaitable<void> stop_listening(Clock::duration delay) {
    asio::steady_timer timer(io_context_, delay);
    co_await timer.async_wait(kAwait);
    server_state_.drain_start_time = Clock::now();
    // Clients see connections in the listen backlog as already accepted.
    while (accept_pending_connection()) {
    }
    acceptor_.close();
  }

  asio::awaitable<void> wait_one_tick() {
    asio::steady_timer timer(io_context_, std::chrono::milliseconds(100));
    co_await timer.async_wait(kAwait);
  }

  asio::awaitable<void> accept_connections() {
    while (acceptor_.is_open()) {
      auto [error, socket] = co_await acceptor_.async_accept(kAwait);
      if (error) {
        co_await wait_one_tick();
      } else {
        add_connection(std::move(socket));
      }
    }
  }

  /// Accepts a connection from the backlog without blocking. Returns whether there was one.
  bool accept_pending_connection() {
    boost::system::error_code error;
    Socket socket = acceptor_.accept(error);
    if (!error) add_connection(std::move(socket));
    return !error;
  }

  /// At `max_connections_`, evicts the connection that has waited longest for its client.
  void add_connection(Socket socket) {
    if (connections_.size() >= max_connections_) {
      Connection& longest_waiting =
          *std::ranges::min_element(connections_, {}, &Connection::get_wait_start_time);
      if (longest_waiting.get_wait_start_time() == Clock::time_point::max()) return;
      longest_waiting.close();
    }
    boost::system::error_code ignored;
    socket.set_option(asio::ip::tcp::no_delay(true), ignored);
    const auto position =
        connections_.emplace(connections_.end(), std::move(socket), server_state_);
    asio::co_spawn(io_context_, position->serve_requests(),
                   [this, position](const std::exception_ptr&) { connections_.erase(position); });
  }

  /// One periodic sweep over all connections is cheaper than resetting a timer for each request.
  asio::awaitable<void> enforce_timeouts() {
    while (acceptor_.is_open() || !connections_.empty()) {
      const auto now = Clock::now();
      for (Connection& connection : connections_) connection.enforce_timeout(now);
      co_await wait_one_tick();
    }
  }

  asio::io_context io_context_{1};
  ServerState server_state_;
  asio::ip::tcp::acceptor acceptor_;
  const asio::ip::tcp::endpoint bound_endpoint_;
  std::list<Connection> connections_;
  std::size_t max_connections_ = compute_connection_limit();
  std::once_flag join_flag_;
  std::jthread thread_;
};

bool is_loopback(const std::string& host) { return parse_ip_address(host).is_loopback(); }

std::string_view get_reason_phrase(int status) {
  return http::obsolete_reason(http::int_to_status(status));
}

HttpServer::HttpServer(const std::string& host, int port, std::chrono::duration<double> timeout,
                       Handler handler) {
  try {
    state_ = std::make_unique<State>(asio::ip::tcp::endpoint(parse_ip_address(host), port), timeout,
                                     std::move(handler));
  } catch (const boost::system::system_error& error) {
    throw InputError(
        std::format("Cannot listen on {} port {}: {}. Choose another --host or --port.", host, port,
                    error.code().message()));
  }
}

HttpServer::~HttpServer() = default;

int HttpServer::get_port() const { return state_->get_endpoint().port(); }

std::string HttpServer::get_url() const {
  return (std::ostringstream() << "http://" << state_->get_endpoint()).str();
}

void HttpServer::request_stop(Clock::duration delay) { state_->request_stop(delay); }

void HttpServer::wait_until_stopped() { state_->wait_until_stopped(); }

}  // namespace comity::serve
