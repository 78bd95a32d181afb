#include "serve/http/multipart.h"

#include <format>

#include "base/strings.h"
#include "data/table/cells.h"
#include "serve/limits.h"

namespace comity::serve {
namespace {

std::string_view take_line(std::string_view& remaining) {
  std::string_view line = take_until(remaining, '\n');
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

/// Also consumes the blank line after the headers.
Headers take_headers(std::string_view& remaining) {
  constexpr std::size_t kMaxHeaderCount = 100;
  Headers headers;
  for (std::string_view line = take_line(remaining); !line.empty(); line = take_line(remaining)) {
    if (!headers.empty() && (line.front() == ' ' || line.front() == '\t')) {
      headers.back().second += line;
      continue;
    }
    if (headers.size() == kMaxHeaderCount) {
      throw HttpError(ErrorCode::kHeadersTooLarge,
                      std::format("A part exceeds the limit of {} headers.", kMaxHeaderCount));
    }
    const std::string_view name = take_until(line, ':');
    headers.emplace_back(name, data::trim(line));
  }
  return headers;
}

RequestPart parse_request_part(std::string_view text) {
  RequestPart part{.id = std::string(data::trim(get_header(take_headers(text), "Content-ID")))};
  // The id is echoed in a response header.
  std::erase_if(part.id, [](unsigned char c) { return c < ' ' || c == '<' || c == '>'; });
  std::string_view request_line = take_line(text);
  part.request.method = take_until(request_line, ' ');
  part.request.target = take_until(request_line, ' ');
  part.request.headers = take_headers(text);
  part.request.body = text;
  return part;
}

std::string_view parse_boundary(std::string_view content_type) {
  while (!content_type.empty()) {
    std::string_view value = data::trim(take_until(content_type, ';'));
    if (!data::is_same_ignoring_case(take_until(value, '='), "boundary")) continue;
    if (value.starts_with('"')) value.remove_prefix(1);
    return take_until(value, '"');
  }
  throw HttpError(ErrorCode::kMalformedRequest,
                  "A batch requires Content-Type multipart/mixed, with a boundary.");
}

}  // namespace

std::vector<RequestPart> parse_multipart_request(const Request& batch) {
  const std::string delimiter =
      std::format("--{}", parse_boundary(get_header(batch.headers, "Content-Type")));
  const std::string closing_delimiter = delimiter + "--";
  std::vector<RequestPart> parts;
  const char* part_start = nullptr;
  for (std::string_view remaining = batch.body; !remaining.empty();) {
    const char* line_start = remaining.data();
    const std::string_view line = data::trim(take_line(remaining));
    if (line != delimiter && line != closing_delimiter) continue;
    if (part_start != nullptr) parts.push_back(parse_request_part({part_start, line_start}));
    if (line == closing_delimiter) return parts;
    if (parts.size() == kMaxPosts) {
      throw HttpError(ErrorCode::kInvalidRequest,
                      std::format("The batch is over the limit of {} calls. Split it.", kMaxPosts));
    }
    part_start = remaining.data();
  }
  throw HttpError(ErrorCode::kMalformedRequest, "The batch ends before its closing boundary.");
}

Response format_multipart_response(std::span<const ResponsePart> parts) {
  const std::string boundary = "batch_" + generate_unique_id();
  std::string body;
  for (const auto& [id, response] : parts) {
    body += std::format("--{}\r\nContent-Type: application/http\r\n", boundary);
    if (!id.empty()) body += std::format("Content-ID: <response-{}>\r\n", id);
    body += std::format("\r\nHTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n",
                        response.status, get_reason_phrase(response.status), response.content_type,
                        response.body.size());
    for (const auto& [name, value] : response.headers) {
      body += std::format("{}: {}\r\n", name, value);
    }
    body += std::format("\r\n{}\r\n", response.body);
  }
  body += std::format("--{}--\r\n", boundary);
  return {.content_type = "multipart/mixed; boundary=" + boundary, .body = std::move(body)};
}

}  // namespace comity::serve
