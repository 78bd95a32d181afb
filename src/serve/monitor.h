#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "comity/labels.h"
#include "comity/reporter.h"

namespace comity::serve {

/// The server's metrics and log. Thread-safe. Callers never pass text from a client, which keeps
/// posts and keys out of the log and bounds the number of time series.
class ServerMonitor {
 public:
  /// `get_queue_length` returns the number of queued requests.
  ServerMonitor(Reporter reporter, std::function<std::size_t()> get_queue_length);
  ~ServerMonitor();

  /// Forwards to the constructor's `reporter`, one call at a time.
  [[nodiscard]] const Reporter& get_reporter() const;

  /// Logs the first occurrence of `message` immediately, then at most every ten seconds with its
  /// count.
  void warn_rate_limited(const std::string& message);

  void record_request(std::string_view route, int status, std::chrono::duration<double> duration);
  void record_action(Action action);
  void record_predictions(std::span<const Prediction> predictions);
  void record_unsupported_attribute(std::string_view attribute);
  void record_reload(bool succeeded);
  /// Replaces the previous model's series. Calls must not overlap.
  void record_model(const std::string& name, const std::string& content_hash);

  /// In Prometheus' text format.
  [[nodiscard]] std::string serialize_metrics() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace comity::serve
