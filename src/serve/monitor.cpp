#include "serve/monitor.h"

#include <format>
#include <map>
#include <mutex>
#include <utility>

#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "base/named_enum.h"

namespace comity::serve {
namespace {

using Clock = std::chrono::steady_clock;
using CounterFamily = prometheus::Family<prometheus::Counter>;
using HistogramBuckets = prometheus::Histogram::BucketBoundaries;

struct WarningState {
  std::size_t count = 0;
  Clock::time_point suppressed_until;
};

template <class Event>
auto synchronize_callback(std::recursive_mutex& mutex, std::function<void(Event)> callback) {
  return [&mutex, callback = std::move(callback)](Event event) {
    const std::scoped_lock lock(mutex);
    callback(event);
  };
}

}  // namespace

struct ServerMonitor::State {
  template <class Metric>
  prometheus::Family<Metric>& register_family(prometheus::detail::Builder<Metric> builder,
                                              const std::string& name, const std::string& help) {
    return builder.Name("comity_" + name).Help(help).Register(registry);
  }

  std::function<std::size_t()> get_queue_length;
  Reporter reporter;
  std::recursive_mutex reporter_mutex;  ///< A callback may request a stop, which is logged.
  std::map<std::string, WarningState> warnings;
  std::mutex warnings_mutex;

  prometheus::Registry registry;
  CounterFamily& requests =
      register_family(prometheus::BuildCounter(), "requests_total", "Requests completed.");
  prometheus::Family<prometheus::Histogram>& request_durations =
      register_family(prometheus::BuildHistogram(), "request_duration_seconds",
                      "Time from a request's last byte to its response.");
  const HistogramBuckets duration_buckets{.001, .0025, .005, .01, .025, .05, .1,
                                          .25,  .5,    .8,   1.5, 3,    10,  30};
  prometheus::Gauge& queue_length = register_family(prometheus::BuildGauge(), "queued_requests",
                                                    "Requests waiting for the model.")
                                        .Add({});
  prometheus::Histogram& scores =
      register_family(prometheus::BuildHistogram(), "score",
                      "Scores of the posts and spans scored.")
          .Add({}, HistogramBuckets{.1, .2, .3, .4, .5, .6, .7, .8, .9});
  prometheus::Counter& flagged =
      register_family(prometheus::BuildCounter(), "flagged_total", "Posts and spans flagged.")
          .Add({});
  CounterFamily& actions = register_family(prometheus::BuildCounter(), "actions_total",
                                           "Posts and spans by the policy's action.");
  CounterFamily& unsupported_attributes =
      register_family(prometheus::BuildCounter(), "unjudged_total",
                      "Requests for an attribute that the model does not support.");
  CounterFamily& reloads =
      register_family(prometheus::BuildCounter(), "reloads_total", "Reloads of the model.");
  prometheus::Family<prometheus::Gauge>& models =
      register_family(prometheus::BuildGauge(), "model_info", "The model in use; always 1.");
  prometheus::Gauge* current_model = nullptr;
};

ServerMonitor::ServerMonitor(Reporter reporter, std::function<std::size_t()> get_queue_length)
    : state_(std::make_unique<State>()) {
  state_->get_queue_length = std::move(get_queue_length);
  std::recursive_mutex& mutex = state_->reporter_mutex;
  state_->reporter = {.note = synchronize_callback(mutex, std::move(reporter.note)),
                      .warn = synchronize_callback(mutex, std::move(reporter.warn)),
                      .progress = synchronize_callback(mutex, std::move(reporter.progress)),
                      .stop_token = std::move(reporter.stop_token)};
}

ServerMonitor::~ServerMonitor() = default;

const Reporter& ServerMonitor::get_reporter() const { return state_->reporter; }

void ServerMonitor::warn_rate_limited(const std::string& message) {
  constexpr std::chrono::seconds kWarningInterval{10};
  const std::scoped_lock lock(state_->warnings_mutex);
  auto& [count, suppressed_until] = state_->warnings[message];
  ++count;
  if (Clock::now() < suppressed_until) return;
  suppressed_until = Clock::now() + kWarningInterval;
  get_reporter().warn(count == 1 ? message : std::format("{} ({} times so far)", message, count));
}

void ServerMonitor::record_request(std::string_view route, int status,
                                   std::chrono::duration<double> duration) {
  prometheus::Labels labels{{"route", std::string(route)}};
  state_->request_durations.Add(labels, state_->duration_buckets).Observe(duration.count());
  labels["status"] = std::to_string(status);
  state_->requests.Add(labels).Increment();
}

void ServerMonitor::record_action(Action action) {
  state_->actions.Add({{"action", std::string(get_enum_name(action))}}).Increment();
}

void ServerMonitor::record_predictions(std::span<const Prediction> predictions) {
  for (const Prediction& prediction : predictions) {
    state_->scores.Observe(prediction.score);
    if (prediction.flagged) state_->flagged.Increment();
  }
}

void ServerMonitor::record_unsupported_attribute(std::string_view attribute) {
  state_->unsupported_attributes.Add({{"attribute", std::string(attribute)}}).Increment();
}

void ServerMonitor::record_reload(bool succeeded) {
  state_->reloads.Add({{"result", succeeded ? "succeeded" : "failed"}}).Increment();
}

void ServerMonitor::record_model(const std::string& name, const std::string& content_hash) {
  prometheus::Gauge& gauge = state_->models.Add({{"name", name}, {"hash", content_hash}});
  gauge.Set(1);
  prometheus::Gauge* previous = std::exchange(state_->current_model, &gauge);
  if (previous != nullptr && previous != &gauge) state_->models.Remove(previous);
}

std::string ServerMonitor::serialize_metrics() const {
  state_->queue_length.Set(static_cast<double>(state_->get_queue_length()));
  return prometheus::TextSerializer().Serialize(state_->registry.Collect());
}

}  // namespace comity::serve
