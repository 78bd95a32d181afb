#include "cli/log.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <exception>
#include <format>
#include <string>
#include <utility>

#include "base/json.h"

namespace comity::cli {
namespace {

std::atomic<LogFormat> process_log_format = LogFormat::kPlain;

/// RFC 3339, with milliseconds.
std::string format_current_time() {
  return std::format(
      "{:%FT%TZ}", std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()));
}

std::string format_log_record(LogLevel level, std::string message) {
  constexpr auto kLevelNames = std::to_array<std::string_view>({"info", "warning", "error"});
  const std::string_view level_name = kLevelNames.at(std::to_underlying(level));
  if (get_log_format() == LogFormat::kPlain)
    return level == LogLevel::kInfo ? message : std::format("{}: {}", level_name, message);
  if (get_log_format() == LogFormat::kJson) {
    return to_json_line(
        {{"time", format_current_time()}, {"level", level_name}, {"message", message}});
  }
  std::ranges::replace(message, '\n', ' ');
  return std::format("{} {}: {}", format_current_time(), level_name, message);
}

}  // namespace

void set_log_format(LogFormat format) { process_log_format = format; }

LogFormat get_log_format() { return process_log_format; }

void write_log(LogLevel level, std::string_view message) noexcept {
  try {
    std::fputs((format_log_record(level, std::string(message)) + '\n').c_str(), stderr);
  } catch (const std::exception&) {
    std::fputs("error: Out of memory.\n", stderr);
  }
}

}  // namespace comity::cli
