#pragma once

#include <exception>
#include <string>
#include <string_view>

namespace comity::nn {

/// The first line of the message: LibTorch follows its reason with a stack trace.
inline std::string summarize_error(const std::exception& error) {
  const std::string_view message = error.what();
  return std::string(message.substr(0, message.find('\n')));
}

}  // namespace comity::nn
