#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "cli/log.h"
#include "comity/reporter.h"

namespace comity::cli {

/// Prints notes, warnings and progress to standard error. On a terminal, progress is one line that
/// is redrawn; otherwise it is a line every 15 seconds. Activities under a second print none.
class Terminal {
 public:
  /// If `quiet`, prints only warnings.
  explicit Terminal(bool quiet);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  /// Valid for the lifetime of this object.
  Reporter make_reporter();

 private:
  using Clock = std::chrono::steady_clock;

  void print_line(std::string_view line, LogLevel level = LogLevel::kInfo);
  void show_progress(const Progress& progress);
  void erase_progress();

  bool quiet_;
  bool is_interactive_;
  bool is_progress_drawn_ = false;
  Progress first_event_;  ///< The current activity's first event, from which its rate is measured.
  std::int64_t last_completed_ = 0;  ///< A lower `completed` means that the activity restarted.
  Clock::time_point start_time_;
  Clock::time_point last_shown_time_;
};

}  // namespace comity::cli
