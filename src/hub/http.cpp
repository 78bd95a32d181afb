#include "hub/http.h"

#include <algorithm>
#include <charconv>
#include <exception>
#include <format>
#include <thread>
#include <utility>

#include <curl/curl.h>
#include <unistd.h>

#include "base/ascii.h"
#include "comity/error.h"

namespace comity::hub {
namespace {

constexpr long kMaxRedirects = 10;

/// libcurl's default CA bundle is a path on the machine that installed it, which a copy of libcurl
/// in a Python wheel does not have. Returns null if that file exists or no system bundle does.
const char* find_fallback_ca_bundle(CURL* curl) {
  const auto is_readable = [](const char* path) { return access(path, R_OK) == 0; };
  char* default_bundle = nullptr;
  curl_easy_getinfo(curl, CURLINFO_CAINFO, &default_bundle);
  if (default_bundle == nullptr || is_readable(default_bundle)) return nullptr;
  // Debian and Arch; Red Hat; SUSE; others.
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (is_readable(path)) return path;
  }
  return nullptr;
}

/// Copies a string that libcurl allocated, and frees it.
std::string take_curl_string(char* text) {
  const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
  return text == nullptr ? "" : text;
}

std::string get_origin(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), CURLU_GUESS_SCHEME);
  std::string origin;
  for (const CURLUPart part : {CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT}) {
    char* text = nullptr;
    curl_url_get(parsed.get(), part, &text, CURLU_DEFAULT_PORT);
    origin += take_curl_string(text) + ' ';
  }
  return origin;
}

long get_status_code(CURL* curl) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return status;
}

/// Passes a response body to `sink`, and carries its exceptions across libcurl's C stack frames.
struct Transfer {
  CURL* curl;
  const HttpClient::Sink& sink;
  std::int64_t start;
  std::int64_t received = 0;
  std::exception_ptr exception;

  static std::size_t write_to_sink(char* bytes, std::size_t /*one*/, std::size_t count,
                                   void* context) {
    auto& transfer = *static_cast<Transfer*>(context);
    const long status = get_status_code(transfer.curl);
    if (status != 200 && status != 206) return count;
    try {
      transfer.sink((status == 206 ? transfer.start : 0) + transfer.received, {bytes, count});
    } catch (...) {
      transfer.exception = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
    transfer.received += count;
    return count;
  }
};

std::size_t append_to_body(char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
  constexpr std::size_t kMaxBytes = 16U << 20U;
  auto& body = *static_cast<std::string*>(context);
  if (body.size() + count > kMaxBytes) return CURL_WRITEFUNC_ERROR;
  body.append(bytes, count);
  return count;
}

}  // namespace

std::string Response::get_header(const std::string& name) const {
  return headers.contains(name) ? headers.at(name) : "";
}

std::string Response::describe_error() const {
  return transport_error.empty() ? std::format("HTTP status {}", status) : transport_error;
}

HttpClient::HttpClient(Settings settings) : settings_(std::move(settings)) {}

void HttpClient::prepare_request(const std::string& url) {
  // libcurl is initialized lazily, since it also initializes TLS, which a cached model does not
  // need.
  if (!curl_) curl_.reset(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = curl_.get();
  if (curl == nullptr) throw Error("Cannot initialize libcurl.");
  curl_easy_reset(curl);
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "comity/" COMITY_VERSION);
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "identity");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  // Otherwise a timeout still waits for a blocked DNS resolver.
  curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
  if (!settings_.ca_bundle.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, settings_.ca_bundle.c_str());
  } else if (const char* ca_bundle = find_fallback_ca_bundle(curl)) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, ca_bundle);
  }
  if (!settings_.token.empty() && get_origin(url) == get_origin(settings_.endpoint)) {
    // libcurl drops credentials at a redirect to another scheme, host or port.
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, settings_.token.c_str());
  }
}

Response HttpClient::perform_request() {
  CURL* curl = curl_.get();
  const CURLcode result = curl_easy_perform(curl);
  Response response{.status = get_status_code(curl)};
  if (result != CURLE_OK) response.transport_error = curl_easy_strerror(result);
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
    response.headers[to_ascii_lowercase(header->name)] = header->value;
  }
  return response;
}

bool HttpClient::drop_token() { return !std::exchange(settings_.token, {}).empty(); }

Response HttpClient::head(std::string url, std::chrono::seconds timeout) {
  const std::string first_origin = get_origin(url);
  const auto is_trusted = [&](const std::string& origin) {
    return origin == first_origin || std::ranges::contains(settings_.hub_urls, origin, get_origin);
  };
  for (long redirect_count = 0; redirect_count <= kMaxRedirects; ++redirect_count) {
    prepare_request(url);
    curl_easy_setopt(curl_.get(), CURLOPT_NOBODY, 1L);
    curl_easy_setopt(curl_.get(), CURLOPT_TIMEOUT, static_cast<long>(timeout.count()));
    Response response = perform_request();
    char* next_url = nullptr;
    curl_easy_getinfo(curl_.get(), CURLINFO_REDIRECT_URL, &next_url);
    if (next_url == nullptr || response.headers.contains("x-linked-etag") ||
        !is_trusted(get_origin(next_url))) {
      if (get_origin(url) != first_origin) response.redirected_url = url;
      return response;
    }
    url = next_url;
  }
  return {.transport_error = curl_easy_strerror(CURLE_TOO_MANY_REDIRECTS)};
}

Response HttpClient::get(const std::string& url, std::int64_t offset, const Sink& sink) {
  prepare_request(url);
  CURL* curl = curl_.get();
  Transfer transfer{.curl = curl, .sink = sink, .start = offset};
  const auto timeout_seconds = static_cast<long>(settings_.stall_timeout.count());
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, kMaxRedirects);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, timeout_seconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, timeout_seconds);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Transfer::write_to_sink);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  if (offset > 0) curl_easy_setopt(curl, CURLOPT_RANGE, std::format("{}-", offset).c_str());
  Response response = perform_request();
  if (transfer.exception) std::rethrow_exception(transfer.exception);
  return response;
}

Response HttpClient::post_json(const std::string& url, const std::string& header,
                               const std::string& json) {
  constexpr long kMaxSeconds = 120;
  prepare_request(url);
  CURL* curl = curl_.get();
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(curl_slist_append(nullptr, "Content-Type: application/json; charset=utf-8"),
                        header.c_str()),
      curl_slist_free_all);
  std::string body;
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, json.c_str());
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT,
                   static_cast<long>(settings_.metadata_timeout.count()));
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, kMaxSeconds);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_to_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
  Response response = perform_request();
  response.body = std::move(body);
  return response;
}

std::string escape_url_segment(std::string_view text) {
  return take_curl_string(curl_easy_escape(nullptr, std::string(text).c_str(), 0));
}

bool wait_before_retry(const Response& response, int failure_count,
                       const std::function<void(std::string_view)>& note,
                       const RetryPolicy& policy) {
  constexpr int kMaxSeconds = 300;  // The length of the hub's rate limit window.
  if (failure_count > policy.max_retries) return false;
  std::string retry_after = response.get_header("retry-after");
  const std::string rate_limit = response.get_header("ratelimit");
  if (const std::size_t index = rate_limit.find(";t=");
      response.status == 429 && index != std::string::npos) {
    retry_after = rate_limit.substr(index + 3);
  }
  int seconds = 1 << (failure_count - 1);
  std::from_chars(retry_after.data(), retry_after.data() + retry_after.size(), seconds);
  if (seconds > kMaxSeconds) return false;
  note(std::format("{} failed ({}). Trying again in {} s.", policy.server_name,
                   response.describe_error(), seconds));
  std::this_thread::sleep_for(std::chrono::seconds(seconds));
  return true;
}

}  // namespace comity::hub
