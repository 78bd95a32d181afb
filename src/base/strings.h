#pragma once

#include <algorithm>
#include <cstdint>
#include <format>
#include <string>
#include <string_view>

namespace comity {

template <class Strings>
std::string join(const Strings& parts, std::string_view separator = ", ") {
  std::string joined;
  std::string_view prefix;
  for (const auto& part : parts) {
    joined.append(prefix).append(part);
    prefix = separator;
  }
  return joined;
}

/// Returns the prefix of `remaining` before the first `separator`, or all of it, and removes the
/// prefix and the separator.
inline std::string_view take_until(std::string_view& remaining, char separator) {
  const std::string_view prefix = remaining.substr(0, remaining.find(separator));
  remaining.remove_prefix(std::min(remaining.size(), prefix.size() + 1));
  return prefix;
}

/// "1 post", "2 posts".
inline std::string format_count(std::uint64_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace comity
