#include "eval/gate.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <string>
#include <string_view>
#include <utility>

#include "eval/formatting.h"

namespace comity::eval {
namespace {

/// The full path and the value of each metric.
using MetricMatches = std::vector<std::pair<std::string, const Json*>>;

/// `key` has a dot before each name. Names may contain dots too, so it cannot be split in advance.
void collect_metrics(const Json& json, std::string_view key, const std::string& path,
                     MetricMatches& matches) {
  if (key.empty() && (json.is_number() || json.is_null()))
    matches.emplace_back(path.substr(1), &json);
  if (!json.is_object()) return;
  for (const auto& [name, value] : json.items()) {
    const std::string segment = '.' + name;
    const bool is_wildcard = key.starts_with(".*");
    if (is_wildcard || key.starts_with(segment))
      collect_metrics(value, key.substr(is_wildcard ? 2 : segment.size()), path + segment, matches);
  }
}

MetricMatches find_numeric_metrics(const Json& report, const std::string& key) {
  MetricMatches matches;
  for (const char* prefix : {".", ".tasks.", ".tasks.*.", ".flagged.", ".against.*."}) {
    if (matches.empty()) collect_metrics(report, prefix + key, "", matches);
  }
  std::erase_if(matches, [](const auto& match) { return match.second->is_null(); });
  return matches;
}

const char* get_bound_name(Bound bound) { return bound == Bound::kMin ? "min" : "max"; }

}  // namespace

std::vector<GateCheck> check_limits(const Json& report, std::span<const MetricLimit> limits) {
  std::vector<GateCheck> checks;
  for (const MetricLimit& limit : limits) {
    const MetricMatches matches = find_numeric_metrics(report, limit.key);
    if (matches.empty()) checks.push_back({.limit = limit});
    for (const auto& [key, metric] : matches) {
      const auto value = metric->get<double>();
      checks.push_back(
          {.limit = {.key = key, .bound = limit.bound, .value = limit.value},
           .value = value,
           .passed = limit.bound == Bound::kMin ? value >= limit.value : value <= limit.value});
    }
  }
  return checks;
}

Json gate_to_json(std::span<const GateCheck> checks) {
  Json entries = Json::array();
  for (const auto& [limit, value, passed] : checks) {
    entries.push_back({{"key", limit.key},
                       {get_bound_name(limit.bound), limit.value},
                       {"value", value},
                       {"passed", passed}});
  }
  return {{"passed", std::ranges::all_of(checks, &GateCheck::passed)},
          {"checks", std::move(entries)}};
}

}  // namespace comity::eval

namespace comity {

MetricLimit parse_metric_limit(const std::string& text, Bound bound) {
  const std::size_t separator = text.rfind('=');
  if (separator != std::string::npos && separator > 0) {
    MetricLimit limit{.key = text.substr(0, separator), .bound = bound};
    const char* end = text.data() + text.size();
    const auto [parsed_end, error] = std::from_chars(text.data() + separator + 1, end, limit.value);
    if (parsed_end == end && error == std::errc() && std::isfinite(limit.value)) return limit;
  }
  throw InputError(std::format("--{}: expected METRIC=NUMBER, such as macro_f1=0.75, got '{}'.",
                               eval::get_bound_name(bound), text));
}

void throw_if_gate_failed(std::span<const GateCheck> checks) {
  std::string violations;
  for (const auto& [limit, value, passed] : checks) {
    if (passed) continue;
    const std::string key = eval::replace_control_characters(limit.key);
    if (!value) {
      throw InputError(
          std::format("--{} {} matches no numeric metric. Use a key that --json prints, such as "
                      "tasks.*.macro_f1 or flagged.recall.",
                      eval::get_bound_name(limit.bound), key));
    }
    violations += std::format(
        "\n  {} is {:.6g}, {} of {}", key, *value,
        limit.bound == Bound::kMin ? "below the minimum" : "above the maximum", limit.value);
  }
  if (!violations.empty()) throw Error("The model failed the quality gate:" + violations);
}

}  // namespace comity
