#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "serve/http_error.h"

namespace comity::serve {

using Headers = std::vector<std::pair<std::string, std::string>>;

/// The first value of the header `name`, which is case-insensitive; empty if absent.
std::string_view get_header(const Headers& headers, std::string_view name);

/// The elements of a comma-separated header, over all its lines and without surrounding white
/// space.
std::vector<std::string_view> get_header_list(const Headers& headers, std::string_view name);

struct Request {
  std::string method;
  std::string target;  ///< Its query may contain an API key.
  Headers headers;
  std::string body;
  std::optional<HttpError> read_error;  ///< Set if reading or decoding failed.
  /// Whether the client has disconnected. Any thread may call it until the response is sent.
  std::function<bool()> is_disconnected;

  /// Percent-decoded.
  [[nodiscard]] std::string get_path() const;

  /// A percent-decoded query parameter; empty if absent. `+` is not decoded, since clients send
  /// base64 keys unescaped.
  [[nodiscard]] std::string get_query_parameter(std::string_view name) const;
};

struct Response {
  int status = 200;
  std::string content_type = "application/json";
  std::string body;
  Headers headers;
};

/// Sends the response to a request. Call it exactly once, from any thread.
using ReplyCallback = std::function<void(Response)>;

/// Such as "Not Found".
std::string_view get_reason_phrase(int status);

/// 32 random hexadecimal digits. Not cryptographically secure.
std::string generate_unique_id();

}  // namespace comity::serve
