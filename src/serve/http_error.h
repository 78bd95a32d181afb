#pragma once

#include <array>
#include <string>
#include <string_view>

#include "comity/error.h"

namespace comity::serve {

/// Why a request failed. Each API maps these to its own error format.
enum class ErrorCode {
  kMalformedRequest,  ///< Invalid HTTP, gzip or JSON.
  kInvalidRequest,    ///< Valid JSON that does not match the schema.
  kEmptyPost,
  kPostTooLong,
  kTooManyTokens,
  kNoAttributes,
  kMissingApiKey,
  kInvalidApiKey,
  kForbidden,
  kOriginNotAllowed,
  kNotFound,
  kMethodNotAllowed,
  kRequestTimeout,
  kBodyTooLarge,
  kUnsupportedEncoding,
  kHeadersTooLarge,
  kOverloaded,
  kClientDisconnected,
  kInternalError,
  kShuttingDown,
  kLoading,
};

constexpr auto get_enum_names(ErrorCode /*any*/) {
  return std::to_array<std::string_view>(
      {"malformed_request",  "invalid_request", "empty_post",
       "post_too_long",      "too_many_tokens", "no_attributes",
       "missing_api_key",    "invalid_api_key", "forbidden",
       "origin_not_allowed", "not_found",       "method_not_allowed",
       "request_timeout",    "body_too_large",  "unsupported_encoding",
       "headers_too_large",  "overloaded",      "client_left",
       "internal_error",     "shutting_down",   "loading"});
}

/// The default HTTP status; an API may override it.
constexpr int get_http_status(ErrorCode error_code) {
  constexpr std::array kStatuses{400, 400, 400, 400, 400, 400, 401, 401, 403, 403, 404,
                                 405, 408, 413, 415, 431, 429, 499, 500, 503, 503};
  static_assert(kStatuses.size() == get_enum_names(ErrorCode{}).size());
  return kStatuses[static_cast<std::size_t>(error_code)];
}

/// Its message is for the client, and may quote the request, so it is never logged.
class HttpError : public Error {
 public:
  HttpError(ErrorCode error_code, const std::string& message)
      : Error(message), error_code_(error_code) {}

  [[nodiscard]] ErrorCode get_code() const { return error_code_; }

 private:
  ErrorCode error_code_;
};

inline HttpError make_overload_error() {
  return {ErrorCode::kOverloaded, "The server is overloaded. Retry in 1 second."};
}

}  // namespace comity::serve
