#include "serve/api_keys.h"

#include <algorithm>

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "base/strings.h"

namespace comity::serve {
namespace {

/// Digests have a fixed length, so comparing them does not leak a key's length.
auto compute_key_digest(std::string_view key) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(key.data()), key.size(), digest.data());
  return digest;
}

}  // namespace

ApiKeys::ApiKeys(std::span<const std::string> keys) {
  for (const std::string& key : keys) {
    if (key.empty() || std::ranges::any_of(key, [](char c) { return c <= ' ' || c > '~'; })) {
      throw InputError(
          "An API key must be printable ASCII without spaces. `openssl rand -hex 32` generates "
          "one.");
    }
    digests_.push_back(compute_key_digest(key));
  }
}

std::optional<HttpError> ApiKeys::authenticate_request(const Request& request) const {
  if (digests_.empty()) return std::nullopt;
  std::string_view bearer = get_header(request.headers, "Authorization");
  take_until(bearer, ' ');
  const std::string query_key = request.get_query_parameter("key");

  bool has_key = false;
  bool is_accepted = false;
  for (const std::string_view key : {bearer,
                                     get_header(request.headers, "X-Api-Key"),
                                     get_header(request.headers, "X-Goog-Api-Key"),
                                     {query_key}}) {
    if (key.empty()) continue;
    has_key = true;
    const auto digest = compute_key_digest(key);
    for (const auto& expected_digest : digests_) {
      is_accepted |=
          CRYPTO_memcmp(digest.data(), expected_digest.data(), expected_digest.size()) == 0;
    }
  }
  if (is_accepted) return std::nullopt;
  if (has_key)
    return HttpError(ErrorCode::kInvalidApiKey, "API key not valid. Pass a valid API key.");
  return HttpError(
      ErrorCode::kMissingApiKey,
      "This server requires an API key, as `Authorization: Bearer KEY` or `?key=KEY`.");
}

}  // namespace comity::serve
