#include "serve/origins.h"

#include <algorithm>
#include <array>
#include <format>

#include "base/ascii.h"
#include "serve/http/server.h"

namespace comity::serve {
namespace {

struct WebOrigin {
  std::string scheme;
  std::string host;  ///< An IPv6 address keeps its brackets.
  std::string port;  ///< With its colon; empty for the scheme's default.

  [[nodiscard]] std::string serialize() const { return scheme + "://" + host + port; }
};

/// Parses `scheme://host[:port]`, in any case and with an optional final slash.
std::optional<WebOrigin> parse_origin(std::string_view text) {
  std::string url = to_ascii_lowercase(text);
  if (url.ends_with('/')) url.pop_back();
  const std::size_t scheme_size = url.find("://");
  if (scheme_size == 0 || scheme_size == std::string::npos) return std::nullopt;
  const std::string authority = url.substr(scheme_size + 3);
  const std::size_t host_size =
      authority.starts_with('[')
          ? authority.find(']') + 1
          : std::min(authority.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-._"),
                     authority.size());
  WebOrigin origin{url.substr(0, scheme_size), authority.substr(0, host_size),
                   authority.substr(host_size)};
  const bool has_valid_port =
      origin.port.empty() || (origin.port.size() > 1 && origin.port.front() == ':' &&
                              origin.port.find_first_not_of("0123456789", 1) == std::string::npos);
  if (origin.host.empty() || !has_valid_port) return std::nullopt;
  if ((origin.scheme == "http" && origin.port == ":80") ||
      (origin.scheme == "https" && origin.port == ":443")) {
    origin.port.clear();
  }
  return origin;
}

bool is_loopback_origin(const WebOrigin& origin) {
  const std::string& host = origin.host;
  // RFC 6761 reserves these names for loopback.
  if (host.ends_with(".localhost")) return true;
  try {
    return is_loopback(host.starts_with('[') ? host.substr(1, host.size() - 2) : host);
  } catch (const InputError&) {
    return false;
  }
}

/// Whether the page came from the address that the request was sent to. A proxy may rewrite `Host`.
bool is_same_origin(const WebOrigin& origin, const Request& request) {
  if (get_header(request.headers, "Sec-Fetch-Site") == "same-origin") return true;
  return std::ranges::any_of(std::array{"Host", "X-Forwarded-Host"}, [&](const char* name) {
    // Each proxy of a chain appends to `X-Forwarded-Host`, so the browser's host comes first.
    const auto hosts = get_header_list(request.headers, name);
    if (hosts.empty()) return false;
    const auto target = parse_origin(std::format("{}://{}", origin.scheme, hosts.front()));
    return target && target->serialize() == origin.serialize();
  });
}

}  // namespace

// With DNS rebinding any page is same-origin, so same-origin requests are trusted only with
// `api_keys` or `allow_unauthenticated`.
OriginPolicy::OriginPolicy(const ServerOptions& options)
    : allows_same_origin_(!options.api_keys.empty() || options.allow_unauthenticated) {
  const std::string_view url = options.public_url;
  if (const auto origin = parse_origin(url.substr(0, url.find('/', url.find("://") + 3)))) {
    allowed_origins_.push_back(origin->serialize());
  }
  for (const std::string& entry : options.cors_origins) {
    if (entry == "*") {
      allows_any_origin_ = true;
    } else if (const auto origin = parse_origin(entry)) {
      allowed_origins_.push_back(origin->serialize());
    } else {
      throw InputError(
          std::format("--cors-origin {}: expected a scheme, an ASCII host and an optional port, "
                      "with no path, such "
                      "as https://forum.example:8443. '*' alone allows every origin.",
                      entry));
    }
  }
}

bool OriginPolicy::is_allowed(const Request& request) const {
  if (allows_any_origin_) return true;
  const auto origin = parse_origin(get_header(request.headers, "Origin"));
  return origin &&
         (std::ranges::contains(allowed_origins_, origin->serialize()) ||
          (allows_same_origin_ && is_same_origin(*origin, request)) || is_loopback_origin(*origin));
}

std::optional<HttpError> OriginPolicy::check_origin(const Request& request) const {
  const std::string_view origin = get_header(request.headers, "Origin");
  if (origin.empty() || is_allowed(request)) return std::nullopt;
  return HttpError(ErrorCode::kOriginNotAllowed,
                   std::format("The Origin {} is not allowed. Start the server with --cors-origin, "
                               "or with --public-url if that is its own address behind a proxy.",
                               origin));
}

Headers OriginPolicy::get_cors_headers(const Request& request) const {
  Headers headers{{"Vary", "Origin"}};
  const std::string_view origin = get_header(request.headers, "Origin");
  if (origin.empty() || !is_allowed(request)) return headers;
  headers.emplace_back("Access-Control-Allow-Origin", origin);
  if (!is_preflight(request)) {
    headers.emplace_back("Access-Control-Expose-Headers", "Retry-After, X-Comity-Model-Hash");
    return headers;
  }
  headers.emplace_back("Access-Control-Allow-Methods", "GET, HEAD, POST");
  headers.emplace_back("Access-Control-Max-Age", "600");
  // SDKs add headers of their own, so a fixed list would block them.
  if (const auto names = get_header(request.headers, "Access-Control-Request-Headers");
      !names.empty()) {
    headers.emplace_back("Access-Control-Allow-Headers", names);
  }
  return headers;
}

bool is_preflight(const Request& request) {
  return request.method == "OPTIONS" && !get_header(request.headers, "Origin").empty() &&
         !get_header(request.headers, "Access-Control-Request-Method").empty();
}

}  // namespace comity::serve
