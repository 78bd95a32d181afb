#include "cli/terminal.h"

#include <cstdio>
#include <format>
#include <utility>

#include <unistd.h>

namespace comity::cli {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

std::string format_duration(double seconds) {
  const auto whole_seconds = static_cast<long>(seconds);
  if (whole_seconds < 3600) return std::format("{}:{:02}", whole_seconds / 60, whole_seconds % 60);
  return std::format("{}:{:02}:{:02}", whole_seconds / 3600, whole_seconds / 60 % 60,
                     whole_seconds % 60);
}

std::string format_progress(const Progress& progress, double rate, double elapsed) {
  const bool is_bytes = progress.unit == "bytes";
  const double scale = is_bytes ? 1e-6 : 1;
  const std::string unit = is_bytes ? "MB" : progress.unit;
  std::string line = std::format("{}: {:.0f}", progress.activity, scale * progress.completed);
  if (progress.total > 0) line += std::format("/{:.0f}", scale * progress.total);
  line += std::format(" {0}, {1:.1f} {0}/s", unit, scale * rate);
  if (progress.completed == progress.total) {
    line += std::format(", took {}", format_duration(elapsed));
  } else if (progress.total > 0 && rate > 0) {
    line += std::format(", {} left", format_duration((progress.total - progress.completed) / rate));
  }
  return progress.detail.empty() ? line : std::format("{}, {}", line, progress.detail);
}

}  // namespace

Terminal::Terminal(bool quiet) : quiet_(quiet), is_interactive_(isatty(STDERR_FILENO) != 0) {}

Terminal::~Terminal() { erase_progress(); }

Reporter Terminal::make_reporter() {
  Reporter reporter;
  reporter.warn = [this](std::string_view text) { print_line(text, LogLevel::kWarning); };
  if (quiet_) return reporter;
  reporter.note = [this](std::string_view text) { print_line(text); };
  reporter.progress = [this](const Progress& progress) { show_progress(progress); };
  return reporter;
}

void Terminal::print_line(std::string_view line, LogLevel level) {
  erase_progress();
  write_log(level, line);
}

void Terminal::show_progress(const Progress& progress) {
  const auto now = Clock::now();
  const std::int64_t previous_completed = std::exchange(last_completed_, progress.completed);
  if (progress.activity != first_event_.activity || progress.completed < previous_completed) {
    first_event_ = progress;
    start_time_ = last_shown_time_ = now;
    return;
  }
  const bool is_finished = progress.completed == progress.total;
  const bool is_redrawn = is_interactive_ && get_log_format() == LogFormat::kPlain;
  const bool is_first_line = last_shown_time_ == start_time_;
  const auto min_interval = is_first_line ? 1s : is_finished ? 0s : is_redrawn ? 200ms : 15s;
  if (now - last_shown_time_ < min_interval) return;
  last_shown_time_ = now;

  const double elapsed = Seconds(now - start_time_).count();
  const std::string line =
      format_progress(progress, (progress.completed - first_event_.completed) / elapsed, elapsed);
  if (is_finished || !is_redrawn) {
    print_line(line);
    return;
  }
  // Line wrapping is off while drawing, since only the last row of a wrapped line is erased.
  // NOLINTNEXTLINE(modernize-use-std-print): std::print throws if the write fails.
  std::fprintf(stderr, "\r\x1b[K\x1b[?7l%s\x1b[?7h", line.c_str());
  is_progress_drawn_ = true;
}

void Terminal::erase_progress() {
  if (is_progress_drawn_) std::fputs("\r\x1b[K", stderr);
  is_progress_drawn_ = false;
}

}  // namespace comity::cli
