#pragma once

#include <string_view>

namespace comity::cli {

enum class LogFormat {
  kPlain,  ///< The message, after its level unless that is `kInfo`.
  kText,   ///< One line: the time in UTC, the level and the message.
  kJson,   ///< One object per line, with `time`, `level` and `message`.
};

enum class LogLevel { kInfo, kWarning, kError };

/// Applies to the whole process. The initial format is `kPlain`.
void set_log_format(LogFormat format);
LogFormat get_log_format();

/// Writes one record to standard error. A failed write is ignored.
void write_log(LogLevel level, std::string_view message) noexcept;

}  // namespace comity::cli
